package mailfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/peer"
)

var errDisk = errors.New("disk failed")

type memoryInbox struct {
	unwritten []Received
	failMark  bool
}

func (b *memoryInbox) Unwritten(context.Context) (Received, bool, error) {
	if len(b.unwritten) == 0 {
		return Received{}, false, nil
	}
	return b.unwritten[0], true, nil
}

func (b *memoryInbox) MarkWritten(context.Context, string, string) error {
	if b.failMark {
		return errDisk
	}
	b.unwritten = b.unwritten[1:]
	return nil
}

var (
	sentAt   = time.Date(2026, 1, 31, 15, 45, 2, 0, time.UTC)
	question = Received{"bob", peer.Message{ID: "0131-154502_aaa", SentAt: sentAt, Text: "你好 <b>\n?"}}
	answer   = Received{"bob", peer.Message{ID: "0131-154502_aab", SentAt: sentAt, ReplyTo: "0131-154500_zzz", Text: "yes"}}
)

const (
	questionLine = `{"v":1,"id":"0131-154502_aaa","peer":"bob","sent_at":"2026-01-31T15:45:02Z","needs_reply":true,"text":"你好 <b>\n?"}` + "\n"
	answerLine   = `{"v":1,"id":"0131-154502_aab","peer":"bob","sent_at":"2026-01-31T15:45:02Z","reply_to":"0131-154500_zzz","needs_reply":false,"text":"yes"}` + "\n"
)

func contentOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestCrashAfterAnyByteLeavesEachLineOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in.jsonl")
	earlier := strings.Repeat("x", 5000) + "\n"
	for written := range len(questionLine) + 1 {
		require.NoError(t, os.WriteFile(path, []byte(earlier+questionLine[:written]), 0o600))
		require.NoError(t, NewAppender(path, &memoryInbox{unwritten: []Received{question, answer}}).Flush(t.Context()))
		require.Equal(t, earlier+questionLine+answerLine, contentOf(t, path), "after %d bytes", written)
	}
}

func TestAppenderSharesTheFileWithScripts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "in.jsonl")
	inbox := &memoryInbox{unwritten: []Received{question}, failMark: true}
	appender := NewAppender(path, inbox)
	require.ErrorIs(t, appender.Flush(t.Context()), errDisk)
	appendTo(t, path, "a script's note\n{")
	inbox.failMark, inbox.unwritten = false, append(inbox.unwritten, answer)
	require.NoError(t, appender.Flush(t.Context()))
	assert.Equal(t, questionLine+"a script's note\n{\n"+answerLine, contentOf(t, path))

	require.NoError(t, os.Remove(path))
	inbox.unwritten = []Received{question}
	require.NoError(t, appender.Flush(t.Context()))
	assert.Equal(t, questionLine, contentOf(t, path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestPipeIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	inbox := &memoryInbox{unwritten: []Received{question}}
	assert.ErrorContains(t, NewAppender(path, inbox).Flush(t.Context()), "not a regular file")
	assert.Len(t, inbox.unwritten, 1)
	assert.ErrorContains(t, NewFollower(path, &memoryOutbox{}).Poll(t.Context()), "not a regular file")
}
