package spool

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// FuzzDrain writes a text in two pieces, with or without a new reader between them.
func FuzzDrain(f *testing.F) {
	f.Add([]byte("a\r\n#skipped\n\u2028b\n{unfinished"), uint16(5), true)
	f.Add(append(bytes.Repeat([]byte("#"), 2*chunkSize), "\nkept\n"...), uint16(100), false)
	f.Add(append(bytes.Repeat([]byte("a"), 2*chunkSize), "\nkept\n"...), uint16(40000), true)
	skip := func(head []byte) bool { return head[0] == '#' }
	f.Fuzz(func(t *testing.T, text []byte, cut uint16, reopen bool) {
		var want, got []string
		for line := range bytes.Lines(text) {
			if !skip(line) && bytes.HasSuffix(line, []byte("\n")) {
				want = append(want, string(line))
			}
		}
		use := func(line []byte) { got = append(got, string(line)) }
		path := filepath.Join(t.TempDir(), "spool")
		require.NoError(t, os.WriteFile(path, text[:min(int(cut), len(text))], 0o600))
		s, err := Open(path, 0, skip)
		require.NoError(t, err)
		require.NoError(t, s.Drain(use))
		if reopen {
			require.NoError(t, s.Close())
			s, err = Open(path, s.Offset(), skip)
			require.NoError(t, err)
		}
		defer s.Close()
		require.NoError(t, os.WriteFile(path, text, 0o600))
		require.NoError(t, s.Drain(use))
		assert.Equal(t, want, got)
		assert.Equal(t, bytes.HasPrefix(text[bytes.LastIndexByte(text, '\n')+1:], []byte("{")), s.Unfinished() != 0)
	})
}
