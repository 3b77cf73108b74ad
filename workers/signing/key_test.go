package signing

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestFirstUsersShareOnePrivateKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	keys := make([]Key, 8)
	var group errgroup.Group
	for i := range keys {
		group.Go(func() (err error) {
			keys[i], err = LoadKey(dir)
			return err
		})
	}
	require.NoError(t, group.Wait())
	for _, key := range keys {
		require.Equal(t, keys[0], key)
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := files[0].Info()
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	other, err := LoadKey(t.TempDir())
	require.NoError(t, err)
	require.NotEqual(t, keys[0].Derive("token"), other.Derive("token"))
	require.NotEqual(t, other.Derive("token"), other.Derive("another"))
	require.Equal(t, "[signing key] [signing key]", fmt.Sprintf("%v %#v", other, other))
}

func TestBadKeyFileIsRefusedAndKept(t *testing.T) {
	for content, want := range map[string]string{
		``:                            "is damaged",
		`{"version":1,"key":"AAAA"}`:  "is damaged",
		`{"version":2,"key":["new"]}`: "upgrade wxflow",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, keyFileName)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := LoadKey(dir)
		require.ErrorContains(t, err, want)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, content, string(kept))
	}
}
