// Package controller puts one text into one chat of the WeChat desktop client, through the
// owner's own program or by driving macOS. It never tries twice, and its results hold no chat text.
package controller

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// Request is what to send, and the JSON that an owner's program reads.
type Request struct {
	Contact string `json:"contact"` // the remark
	Text    string `json:"text"`
}

// Outcome is what is known after a send.
type Outcome string

const (
	// Sent means that every step ran. Only our own row in the chat confirms it.
	Sent Outcome = "sent"
	// NotSent is certain, so the send may be tried again.
	NotSent Outcome = "not_sent"
	// Unknown means that the text may have gone. It must never be tried again.
	Unknown Outcome = "unknown"
)

// Result is an outcome and, unless it is Sent, the cause and what to do.
type Result struct {
	Outcome Outcome
	Reason  string
}

// Check is one condition for sending, for doctor and status.
type Check struct {
	Name    string
	Problem string // the cause and what to do; empty if the check passed
}

// Controller sends through the client. Sends in one process take turns, as there is one keyboard.
type Controller interface {
	// Send stops as soon as ctx ends, and says whether that was in time.
	Send(ctx context.Context, request Request) Result
	// Checks tells whether a send could work now. It presses no key.
	Checks(ctx context.Context) []Check
}

var keyboard = make(chan struct{}, 1)

// withKeyboard runs use when no other send is under way.
func withKeyboard(ctx context.Context, request Request, use func() Result) Result {
	// A line break in the name would act as Return in the client's search.
	if strings.TrimSpace(request.Contact) == "" || strings.ContainsFunc(request.Contact, unicode.IsControl) {
		return Result{NotSent, "the contact's name is empty or not one line; bind the contact by its remark"}
	}
	if strings.TrimSpace(request.Text) == "" {
		return Result{NotSent, "the text is empty; give a text to send"}
	}
	select {
	case keyboard <- struct{}{}:
		defer func() { <-keyboard }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return Result{NotSent, "stopped before the send began"}
	}
	return use()
}

// inOwnGroup prepares a program so that the end of ctx kills its children too: one left behind
// could still press Return.
func inOwnGroup(ctx context.Context, input []byte, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdin = bytes.NewReader(input)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

func whyEnded(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "took too long"
	}
	return "was stopped"
}
