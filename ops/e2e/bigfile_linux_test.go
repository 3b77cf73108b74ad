package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/simulator"
)

// memoryOf reads one of the kernel's figures for a process, in bytes.
func memoryOf(t *testing.T, pid int, figure string) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	found := regexp.MustCompile(figure + `:\s+(\d+) kB`).FindSubmatch(status)
	require.NotNil(t, found, "the kernel does not report %s", figure)
	kilobytes, err := strconv.Atoi(string(found[1]))
	require.NoError(t, err)
	return kilobytes << 10
}

func TestA100MiBFilePassesEitherWayInLittleMemory(t *testing.T) {
	t.Parallel()
	s := newTalk(t, "alice")
	pid := s.Start().PID()
	alice := s.WeChat.Phone("alice")
	thereAndBack := func(content []byte) {
		id := alice.Send(simulator.Message{File: content, Name: "big.bin"}, simulator.Message{Text: "!say saved"})[0]
		s.hears(alice, "saved")
		alice.Say("!file .pi-weixin/inbox/" + id + "/big.bin\n!result")
		back, err := alice.Next(s.Context())
		require.NoError(t, err)
		require.True(t, bytes.Equal(content, back.Data), "got %d other bytes: %s", len(back.Data), back.Text)
		s.hears(alice, "accepted")
	}
	content := make([]byte, 100<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)

	thereAndBack(content[:100]) // what any turn needs is not the file's doing
	before := memoryOf(t, pid, "VmRSS")
	thereAndBack(content)
	extra := memoryOf(t, pid, "VmHWM") - before
	t.Logf("the worker's peak was %.1f MiB above where it stood", float64(extra)/(1<<20))
	assert.Less(t, extra, 32<<20)
}
