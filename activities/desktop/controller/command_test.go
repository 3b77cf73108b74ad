package controller

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var request = Request{Contact: `-李"雷`, Text: "好的 $HOME \"secret\"\n明天聊"}

func shell(t *testing.T, script string) Command {
	path := filepath.Join(t.TempDir(), "controller")
	// A child forked while the file is open for writing would make it fail to run with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return Command{Program: path, Timeout: time.Hour}
}

func TestCommandReadsTheRequestAsJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	require.Equal(t, Result{Outcome: Sent}, shell(t, "cat >'"+path+"'").Send(t.Context(), request))
	input, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `{"v": 1, "contact": "-李\"雷", "text": "好的 $HOME \"secret\"\n明天聊"}`, string(input))
}

func TestCommandOutcomes(t *testing.T) {
	for script, want := range map[string]Outcome{"exit 0": Sent, "exit 75": NotSent, "cat >&2; exit 1": Unknown, "kill -9 $$": Unknown} {
		result := shell(t, script).Send(t.Context(), request)
		assert.Equal(t, want, result.Outcome, script)
		assert.NotContains(t, result.Reason, "secret")
	}
}

func TestCommandThatNeverStartsDidNotSend(t *testing.T) {
	missing := Command{Program: filepath.Join(t.TempDir(), "missing")}
	assert.Equal(t, NotSent, missing.Send(t.Context(), request).Outcome)
	assert.Contains(t, missing.Checks(t.Context())[0].Problem, "full path")
	assert.Empty(t, shell(t, "").Checks(t.Context())[0].Problem)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	assert.Equal(t, NotSent, shell(t, "exit 0").Send(stopped, request).Outcome)
	for _, bad := range []Request{{"", "x"}, {"a\nb", "x"}, {"a", " "}} {
		assert.Equal(t, NotSent, shell(t, "exit 0").Send(t.Context(), bad).Outcome)
	}
}

func TestCommandTimesOut(t *testing.T) {
	hanging := shell(t, "sleep 600")
	hanging.Timeout = time.Second
	result := hanging.Send(t.Context(), request)
	assert.Equal(t, Unknown, result.Outcome)
	assert.Contains(t, result.Reason, "took too long")
}

// stopWhenOpened returns a context that ends once a process opens the FIFO at path for writing,
// and a function that waits until every process that did so is gone.
func stopWhenOpened(t *testing.T, path string) (context.Context, func()) {
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	ctx, stop := context.WithCancel(t.Context())
	gone := make(chan error, 1)
	go func() {
		fifo, err := os.Open(path)
		stop()
		if err == nil {
			defer fifo.Close()
			_, err = io.Copy(io.Discard, fifo)
		}
		gone <- err
	}()
	return ctx, func() { require.NoError(t, <-gone) }
}

func TestKilledCommandLeavesNoChild(t *testing.T) {
	path := filepath.Join(t.TempDir(), "alive")
	ctx, awaitGone := stopWhenOpened(t, path)
	assert.Equal(t, Unknown, shell(t, "sleep 3600 >'"+path+"' & wait").Send(ctx, request).Outcome)
	awaitGone()
}
