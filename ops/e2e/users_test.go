package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/simulator"
	"github.com/wxflow/wxflow/workers/control"
)

func TestAProjectOfTwoUsers(t *testing.T) {
	t.Parallel()
	s := newTalk(t, "alice", "bob")
	unbound, err := s.AddAccount("unbound")
	require.NoError(t, err)
	s.Start()
	alice, bob := s.WeChat.Phone("alice"), s.WeChat.Phone("bob")
	s.quiet(bob)
	all := func(s talk, part string) string {
		s.hears(alice, part)
		return s.hears(bob, part)
	}

	s.step("the others see each message, and all get the answer", func(t *testing.T, s talk) {
		s.says(alice, "/resume latest", "no session yet")
		s.says(alice, "hello", "echo: hello")
		assert.Equal(t, "alice: hello", s.Hear(bob))
		s.hears(bob, "echo: hello")
	})
	s.step("only an owner in the project drives the agent, unless any sender may", func(t *testing.T, s talk) {
		unbound.Say("from no project")
		alice.Send(simulator.Message{Text: "from a stranger", From: "stranger@im.wechat"})
		s.quiet(alice)
		s.OK("project", "set", "web", "senders", "any")
		alice.Send(simulator.Message{Text: "from a friend", From: "friend@im.wechat"})
		s.hears(bob, "alice: from a friend")
		all(s, "echo: from a friend")
		s.neverRun("from a stranger", "from no project")
		assert.Empty(t, unbound.Bubbles())
		log, err := os.ReadFile(s.LogFile())
		require.NoError(t, err)
		assert.Contains(t, string(log), "message dropped")
		assert.NotContains(t, string(log), "from a stranger")
	})
	s.step("only the origin may answer, and it alone gets progress", func(t *testing.T, s talk) {
		s.says(alice, "!progress working\n"+asks(`{"title":"Ship?"}`), "working", "Ship?")
		s.hears(bob, "alice: ")
		s.says(bob, "yes", "someone else's answer")
		alice.Say("no")
		all(s, "Ship? -> false")
	})
	s.step("an extension's own turn asks all, and the first answer counts", func(t *testing.T, s talk) {
		s.prompt("/later " + asks(`{"title":"Anyone?"}`))
		require.NoError(t, syscall.Kill(s.web().AgentPID, syscall.SIGUSR2))
		all(s, "Anyone?")
		s.says(alice, "/status", "from an extension")
		bob.Say("ok")
		all(s, "Anyone? -> true")
	})

	first := s.web().DefaultSession
	var second string
	s.step("a switch of session is announced to all, and leaves the default", func(t *testing.T, s talk) {
		alice.Say("/new")
		announced := all(s, "new session")
		web := s.web()
		second = web.ActiveSession
		assert.Contains(t, announced, second)
		assert.Equal(t, first, web.DefaultSession)
		s.says(bob, "afresh", "echo: afresh")
		s.hears(alice, "bob: afresh", "echo: afresh")
		assert.Len(t, s.Prompted("afresh").UserTexts, 1)
		s.says(alice, "/resume latest", "did nothing")
		s.says(alice, "/resume "+second[:13], "already active")
		s.says(alice, "/resume nowhere", "no such session")

		assert.Equal(t, first, s.prompt("back").SessionID, "the command line uses the default")
		all(s, "default session "+first)
	})
	s.step("choosing a session keeps the project busy, and is the chooser's alone", func(t *testing.T, s talk) {
		assert.Contains(t, s.says(alice, "/resume", "afresh"), "(current) (default)")
		s.says(bob, "b", "someone chooses a session")
		assert.Contains(t, s.Fails("prompt", "now").Stderr, "is busy")
		alice.Say("b")
		all(s, "session "+second)
	})
	s.step("a release of another session is told, and the default comes back in silence", func(t *testing.T, s talk) {
		s.OK("project", "restart", "web")
		all(s, second+" was released")
		assert.Equal(t, first, s.prompt("again").SessionID)
		s.OK("project", "restart", "web")
		s.quiet(bob)
	})
	s.step("a damaged default is a loud error, which /new and /default mend", func(t *testing.T, s talk) {
		files, err := filepath.Glob(filepath.Join(s.PiDir(), "sessions", "*", "*"+first+".jsonl"))
		require.NoError(t, err)
		require.Len(t, files, 1)
		require.NoError(t, os.WriteFile(files[0], []byte(strings.Repeat("\x00", 100)), 0o600))
		s.says(alice, "remember me?", "missing or damaged")
		s.hears(bob, "alice: remember me?")
		assert.Contains(t, s.Fails("prompt", "remember me?").Stdout, "--new-session")
		s.neverRun("remember me?")

		alice.Say("/new")
		all(s, "new session")
		s.says(alice, "/default", "The default session is now")
		web := s.webWhen(func(web control.ProjectStatus) bool { return web.State == control.Idle })
		assert.Equal(t, web.ActiveSession, s.prompt("mended").SessionID)
		s.says(alice, "/default "+second, second)
		assert.Equal(t, web.ActiveSession, s.web().ActiveSession, "/default does not switch")
	})
	s.step("a project on the same directory sees its sessions, but not the open one or its extensions", func(t *testing.T, s talk) {
		s.OK("project", "create", "twin", "--cwd", s.ProjectDir("web"), "--no-trust")
		s.OK("project", "twin", "add", "unbound")
		s.OK("project", "enable", "twin")
		s.says(unbound, "/status", "not trusted")
		s.says(unbound, "/resume "+s.web().ActiveSession, "Another project has that session open")
		s.says(unbound, "/resume "+second, "session "+second)
		s.says(unbound, "/p:/greet you", "echo: /greet you")
		s.quiet(bob)
	})
}
