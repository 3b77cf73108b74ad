//go:build record

package recorder

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/scriptedmodel"
	"github.com/wxflow/wxflow/ops/simulator"
	"github.com/wxflow/wxflow/workers/control"
	"github.com/wxflow/wxflow/workflows/say"
)

func TestAwkwardAgents(t *testing.T) {
	record(t, "awkward-agents", func(s *take) {
		alice := s.Project("web", "alice")
		require.NoError(t, s.AddExtension("web", "mischief.js", mischief))
		file := func(name string) string { return filepath.Join(s.ProjectDir("web"), name) }
		s.Set("ui_timeout", "0s")
		s.Set("abort_grace", "0s")
		s.Start()

		require.NoError(t, os.WriteFile(file("slow"), nil, 0o600))
		alice.Say("never begun")
		require.Eventually(t, func() bool { _, err := os.Stat(file("starting")); return err == nil }, 2*time.Minute, 50*time.Millisecond)
		s.ask(alice, "/abort", say.Aborted)
		require.NoError(t, os.Rename(file("slow"), file("curious")))
		s.OK("project", "restart", "web")
		s.ask(alice, "!long 3000", say.Declined)
		s.see(alice, "Line 1 ")
		s.ask(alice, "/reload", say.Declined)
		require.NoError(t, os.Remove(file("curious")))

		s.turn(alice, "!tool both {}\n!result", "First?")
		s.turn(alice, "yes", "Second?")
		s.turn(alice, "no", "got true,false")

		s.turn(alice, "!long 3000", "Line 1 ")
		s.Model.SetDelay(time.Hour)
		earlier := len(s.Model.Requests())
		alice.Say("/compact")
		_, err := s.Model.Wait(s.Context(), func(scriptedmodel.Request) bool { earlier--; return earlier < 0 })
		require.NoError(t, err)
		s.ask(alice, "/abort", say.Aborted)
		s.Model.SetDelay(0)

		s.turn(alice, "!tool hang {}", "hanging")
		s.OK("project", "disable", "web") // with no grace, only the halt kills the agent
		s.told(alice, say.StoppedDisabled)
	})
}

func TestMishaps(t *testing.T) {
	record(t, "mishaps", func(s *take) {
		alice := s.Project("web", "alice")
		s.Start()
		s.hold(alice, "held")
		alice.ShutWindow()
		s.Model.Open("held")
		s.Until(func(status control.Status) bool { return status.Projects[0].State == control.Idle })
		s.turn(alice, "/last", "held")

		alice.Send(simulator.Message{Text: "one"}, simulator.Message{Text: "/p:two"})
		s.told(alice, say.Busy)
		s.see(alice, "echo: one")

		s.OK("project", "set", "web", "when-busy", "steer")
		s.hold(alice, "steering")
		alice.Send(simulator.Message{Text: "turn left"}, simulator.Message{Text: "/status"}, simulator.Message{Text: "/help"})
		s.told(alice, say.Steered)
		s.Model.Open("steering")
		s.see(alice, "echo: turn left")

		require.NoError(t, os.WriteFile(filepath.Join(s.ProjectDir("web"), ".pi", "settings.json"), []byte("{"), 0o600))
		s.ask(alice, "/model", say.ChooseModel)
		s.ask(alice, "b default", say.AgentFailed)
		require.NoError(t, os.Remove(filepath.Join(s.ProjectDir("web"), ".pi", "settings.json")))

		s.OK("project", "set", "web", "trust", "false")
		require.NoError(t, os.RemoveAll(filepath.Join(s.PiDir(), "sessions")))
		s.ask(alice, "lost", say.DefaultLost)
		s.ask(alice, "/status", say.StatusUntrusted)
	})
}
