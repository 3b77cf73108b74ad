package controller

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Tools are the paths of the macOS programs that Mac runs.
type Tools struct{ Osascript, Pbcopy, Pbpaste, Ioreg string }

// SystemTools returns the programs where macOS keeps them.
func SystemTools() Tools {
	return Tools{"/usr/bin/osascript", "/usr/bin/pbcopy", "/usr/bin/pbpaste", "/usr/sbin/ioreg"}
}

const toolTimeout = 15 * time.Second

//go:embed wechat.applescript
var weChatScript []byte

// refusal is a failure that certainly pressed no key.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errNotInFront      refusal = "another app is in front of WeChat; leave the keyboard and mouse alone during a send"
	errNoAccessibility refusal = "macOS forbids key presses; allow the program that starts wxflow in System Settings > Privacy & Security > Accessibility"
	errNoAutomation    refusal = "macOS forbids control of System Events; allow the program that starts wxflow in System Settings > Privacy & Security > Automation"
)

var errNotRunning = errors.New("WeChat is not running; open it and log in")

// scriptErrors goes by the number that ends osascript's message, since the words are localised.
var (
	scriptErrorNumber = regexp.MustCompile(`\((-?\d+)\)\s*$`)
	scriptErrors      = map[string]error{
		"9001":   errNotInFront, // raised by our script
		"1002":   errNoAccessibility,
		"-25211": errNoAccessibility,
		"-1743":  errNoAutomation,
		"-600":   errNotRunning,
		"-1719":  errors.New("WeChat's window cannot be reached; open its main window, and check the Accessibility permission"),
		"-1728":  errors.New("WeChat's window is not as expected; open its main window and log in"),
		"-1712":  errors.New("WeChat or System Events did not answer; close any dialog on the screen"),
	}
)

// runTool never passes on what a program printed, which may hold a name or a text.
func runTool(ctx context.Context, input []byte, program string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	name := filepath.Base(program)
	cmd := inOwnGroup(ctx, input, program, arguments...)
	// Under launchd there is no locale, and the clipboard programs would garble Chinese.
	cmd.Env = append(os.Environ(), "LANG=en_US.UTF-8", "LC_ALL=en_US.UTF-8")
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return "", refusal("the send " + whyEnded(ctx))
		}
		return "", refusal(fmt.Sprintf("%v; the built-in controller needs macOS, so elsewhere name a controller of your own", err))
	}
	err := cmd.Wait()
	number := scriptErrorNumber.FindStringSubmatch(stderr.String())
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s %s", name, whyEnded(ctx))
	case number == nil:
		return "", fmt.Errorf("%s failed: %w", name, err)
	case scriptErrors[number[1]] == nil:
		return "", fmt.Errorf("%s failed with error %s", name, number[1])
	default:
		return "", scriptErrors[number[1]]
	}
}

func (t Tools) script(ctx context.Context, command string) (string, error) {
	answer, err := runTool(ctx, weChatScript, t.Osascript, "-", command)
	return strings.TrimSpace(answer), err
}

func (t Tools) copy(ctx context.Context, text string) error {
	_, err := runTool(ctx, []byte(text), t.Pbcopy)
	return err
}

func (t Tools) paste(ctx context.Context) (string, error) { return runTool(ctx, nil, t.Pbpaste) }

var (
	screenLocked = regexp.MustCompile(`"(CGSSessionScreenIsLocked|IOConsoleLocked)"\s*=\s*Yes`)
	onConsole    = regexp.MustCompile(`"kCGSSessionOnConsoleKey"\s*=\s*Yes`)
)

// unlocked takes a screen whose state it cannot tell for a locked one.
func (t Tools) unlocked(ctx context.Context) error {
	registry, err := runTool(ctx, nil, t.Ioreg, "-n", "Root", "-d1")
	if err != nil {
		return fmt.Errorf("cannot tell whether the screen is locked: %w", err)
	}
	if screenLocked.MatchString(registry) || !onConsole.MatchString(registry) {
		return errors.New("the screen is locked or nobody is logged in; unlock it")
	}
	return nil
}
