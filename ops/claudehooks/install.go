// Package claudehooks lets peer mail wake a Claude Code session. It installs a Stop hook, a
// SessionStart hook and the /chat-start skill, and it is what the two hooks run.
package claudehooks

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

const (
	// marker ends each command of ours, as a shell comment, and so tells it from other hooks.
	marker = " # wxflow peer hook"
	// waitLimit is how long Claude Code lets the Stop hook wait. Each turn starts it afresh.
	waitLimit  = 7 * 24 * time.Hour
	startLimit = time.Minute

	skillMarker = "<!-- Written by wxflow peer install-hooks, which replaces or removes this file. -->"
)

//go:embed skill.md
var skillTemplate string

// Command is how to run wxflow: its absolute path, then any flags that every command needs.
// The hooks add "peer hook stop" and "peer hook session-start".
type Command []string

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// String is for a POSIX shell. Claude Code fills in $NAME and runs !`…` before any shell sees
// the text, so empty quotes part those two signs from whatever follows them.
func (c Command) String() string {
	words := slices.Clone(c)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.NewReplacer("'", `'\''`, "$", "$''", "!", "!''").Replace(word) + "'"
		}
	}
	return strings.Join(words, " ")
}

func (c Command) handlers() ([]eventHandler, error) {
	if len(c) == 0 || !filepath.IsAbs(c[0]) {
		return nil, errors.New("the hooks need wxflow's absolute path; run wxflow by its full path")
	}
	if line := c.String(); !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
		return nil, fmt.Errorf("%q has a character that a settings file cannot carry; move wxflow to a plainer path", line)
	}
	// With exec, the process that Claude Code stops is the hook itself and not a shell around it.
	run := "exec " + c.String() + " peer hook "
	return []eventHandler{
		{"SessionStart", handler{Type: "command", Command: run + "session-start" + marker, Timeout: int(startLimit.Seconds())}},
		{"Stop", handler{Type: "command", Command: run + "stop" + marker, Async: true, AsyncRewake: true, Timeout: int(waitLimit.Seconds())}},
	}, nil
}

func settingsPath(dir string) string { return filepath.Join(dir, "settings.json") }
func skillPath(dir string) string    { return filepath.Join(dir, "skills", "chat-start", "SKILL.md") }

// Install puts the hooks and the skill into dir, which is a user's or a project's .claude
// folder, and returns the files that it changed. The rest of the settings keeps its bytes.
// If it refuses either file, it changes neither.
func Install(dir string, wxflow Command) (changed []string, err error) {
	files, err := planInstall(dir, wxflow)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if err := f.write(); err != nil {
			return changed, err
		}
		changed = append(changed, f.path)
	}
	return changed, nil
}

func planInstall(dir string, wxflow Command) ([]file, error) {
	handlers, err := wxflow.handlers()
	if err != nil {
		return nil, err
	}
	files, err := planSettings(dir, handlers)
	if err != nil {
		return nil, err
	}
	skill := file{skillPath(dir), []byte(strings.ReplaceAll(skillTemplate, "{{wxflow}}", wxflow.String()) + "\n" + skillMarker + "\n")}
	old, err := readIfThere(skill.path)
	switch {
	case err != nil:
		return nil, err
	case len(old) > 0 && !bytes.Contains(old, []byte(skillMarker)):
		return nil, fmt.Errorf("%s is another /chat-start skill; move it away and try again", skill.path)
	case !bytes.Equal(old, skill.content):
		files = append(files, skill)
	}
	return files, nil
}

// planSettings returns the settings file with these handlers as our only ones, or nothing if it already is so.
func planSettings(dir string, handlers []eventHandler) ([]file, error) {
	path := settingsPath(dir)
	old, err := readIfThere(path)
	if err != nil {
		return nil, err
	}
	content, err := rewriteSettings(old, handlers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Equal(old, content) {
		return nil, nil
	}
	return []file{{path, content}}, nil
}

// Uninstall takes out what [Install] put into dir, and returns the files that it changed or removed.
func Uninstall(dir string) (changed []string, err error) {
	files, err := planSettings(dir, nil)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if err := f.write(); err != nil {
			return nil, err
		}
		changed = append(changed, f.path)
	}
	path := skillPath(dir)
	skill, err := readIfThere(path)
	if err != nil || !bytes.Contains(skill, []byte(skillMarker)) {
		return changed, err
	}
	if err := os.Remove(path); err != nil {
		return changed, err
	}
	// The folder stays if somebody put more into it.
	_ = os.Remove(filepath.Dir(path))
	return append(changed, path), nil
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

type file struct {
	path    string
	content []byte
}

// write replaces the file in one step. It keeps its mode, and a link to it, as in a dotfiles repository.
func (f file) write() error {
	target, err := filepath.EvalSymlinks(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(f.path); err == nil {
			return fmt.Errorf("%s links to a file that does not exist; mend or remove the link", f.path)
		}
		target, err = f.path, os.MkdirAll(filepath.Dir(f.path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(target, f.content, 0o600, renameio.WithExistingPermissions())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w; check that you may write there", f.path, err)
	}
	return nil
}
