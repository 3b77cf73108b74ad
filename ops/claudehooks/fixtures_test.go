package claudehooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/peer"
)

// TestMain lets the test binary stand in for wxflow, as: BINARY --mailbox DIR peer hook EVENT.
func TestMain(m *testing.M) {
	if len(os.Args) != 6 || os.Args[1] != "--mailbox" {
		os.Exit(m.Run())
	}
	box := folderMailbox(os.Args[2])
	hook := Hook{Mailbox: box, Wxflow: os.Args[:3], WaiterDir: box.path("waiters"), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	run := map[string]func(context.Context) int{"peer hook stop": hook.Stop, "peer hook session-start": hook.SessionStart}
	os.Exit(run[strings.Join(os.Args[3:], " ")](context.Background()))
}

// folderMailbox keeps its state in files, so that hook processes and a test can share it.
// A file named fault makes it misbehave.
type folderMailbox string

func (b folderMailbox) path(name string) string { return filepath.Join(string(b), name) }

func (b folderMailbox) list(prefix string) (names []string) {
	entries, _ := os.ReadDir(string(b))
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func (b folderMailbox) touch(name string) error { return os.WriteFile(b.path(name), nil, 0o600) }

func (b folderMailbox) fault(in string) error {
	fault, _ := os.ReadFile(b.path("fault"))
	switch strings.TrimPrefix(string(fault), in+":") {
	case "off":
		return ErrChatOff
	case "down":
		return errors.Join(ErrUnavailable, b.touch("found-down"))
	case "error":
		return errors.New("the ledger is damaged")
	case "panic":
		panic("a bug")
	case "panic elsewhere":
		go panic("a bug")
		time.Sleep(time.Hour)
	}
	return nil
}

func (b folderMailbox) Await(ctx context.Context, session string) ([]Mail, error) {
	waiting := fmt.Sprint("waiting-", os.Getpid())
	if err := b.touch(waiting); err != nil {
		return nil, err
	}
	defer os.Remove(b.path(waiting))
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if err := b.fault("Await"); err != nil {
			return nil, err
		}
		var mail []Mail
		shown := b.list("shown-" + session + "-")
		for _, id := range b.list("mail-") {
			if text, _ := os.ReadFile(b.path("mail-" + id)); !slices.Contains(shown, id) {
				mail = append(mail, Mail{Peer: "bob", Message: peer.Message{ID: id, Text: string(text)}})
			}
		}
		if len(mail) > 0 {
			return mail, nil
		}
	}
	return nil, ctx.Err()
}

func (b folderMailbox) Shown(_ context.Context, session string, mail []Mail) error {
	err := b.fault("Shown")
	for _, m := range mail {
		if err == nil {
			err = b.touch("shown-" + session + "-" + m.Message.ID)
		}
	}
	return err
}

func (b folderMailbox) Resume(context.Context, string) (int, error) {
	return len(b.list("mail-")), b.fault("Resume")
}

func (b folderMailbox) put(t *testing.T, name, content string) {
	require.NoError(t, os.WriteFile(b.path("new"), []byte(content), 0o600))
	require.NoError(t, os.Rename(b.path("new"), b.path(name)))
}

func (b folderMailbox) deliver(t *testing.T, text string) {
	b.put(t, fmt.Sprintf("mail-0131-154502_%03d", len(b.list("mail-"))), text)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 5*time.Millisecond)
}

// installIn installs hooks whose program and mailbox lie under an awkward path.
func installIn(t *testing.T, claudeDir string) folderMailbox {
	box := folderMailbox(filepath.Join(t.TempDir(), "it's \"a\" $HOME ${CLAUDE_PROJECT_DIR} !`false` $(false); 信 \\ #"))
	require.NoError(t, os.Mkdir(string(box), 0o700))
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, box.path("wx flow")))
	_, err = Install(claudeDir, Command{box.path("wx flow"), "--mailbox", string(box)})
	require.NoError(t, err)
	return box
}

type firing struct {
	process        *os.Process
	exit           chan int
	stdout, stderr bytes.Buffer
}

func installedCommand(t *testing.T, claudeDir, event string) string {
	var settings struct {
		Hooks map[string][]struct{ Hooks []handler }
	}
	require.NoError(t, json.Unmarshal([]byte(contentOf(t, settingsPath(claudeDir))), &settings))
	return settings.Hooks[event][0].Hooks[0].Command
}

// fire runs an installed hook as Claude Code does: through a shell, with JSON on stdin.
func fire(t *testing.T, claudeDir, event, stdin string) *firing {
	f := &firing{exit: make(chan int, 1)}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -c 0; "+installedCommand(t, claudeDir, event))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &f.stdout, &f.stderr
	require.NoError(t, cmd.Start())
	f.process = cmd.Process
	go func() { _ = cmd.Wait(); f.exit <- cmd.ProcessState.ExitCode() }()
	return f
}

func contentOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}
