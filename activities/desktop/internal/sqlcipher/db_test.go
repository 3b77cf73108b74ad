package sqlcipher

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/desktopsim"
)

// contacts is a database with one contact, whose remark is "old".
type contacts struct {
	*DB
	t   testing.TB
	sim *desktopsim.Store
}

func setup(t testing.TB) contacts {
	sim, err := desktopsim.New(t.TempDir())
	require.NoError(t, err)
	text, err := os.ReadFile(sim.KeyFile())
	require.NoError(t, err)
	var keys map[string]string
	require.NoError(t, json.Unmarshal(text, &keys))
	const name = "contact/contact.db"
	secret, err := hex.DecodeString(keys[name])
	require.NoError(t, err)
	c := contacts{New(filepath.Join(sim.Dir(), name), func() ([]Key, error) { return []Key{{Secret: [32]byte(secret)}}, nil }), t, sim}
	t.Cleanup(func() {
		assert.NoError(t, c.Close())
		assert.NoError(t, sim.Close())
	})
	c.set("old")
	return c
}

func (c contacts) set(remark string) {
	require.NoError(c.t, c.sim.SetContact(desktopsim.Contact{Username: "li", Remark: remark}))
}

func (c contacts) checkpoint() { require.NoError(c.t, c.sim.Checkpoint()) }

func (c contacts) emptyWAL() {
	c.checkpoint()
	require.NoError(c.t, os.Truncate(c.path+"-wal", 0))
}

func (c contacts) wal() []byte {
	wal, err := os.ReadFile(c.path + "-wal")
	require.NoError(c.t, err)
	return wal
}

// remark reads the remark, and lets the writer act once before the read is validated.
func (c contacts) remark(meanwhile func()) (remark string) {
	require.NoError(c.t, c.Read(c.t.Context(), func(db *sql.DB) error {
		err := db.QueryRow("SELECT remark FROM contact").Scan(&remark)
		if meanwhile != nil {
			meanwhile()
			meanwhile = nil
		}
		return err
	}))
	return remark
}

func TestReadIsRepeatedOnlyIfDisturbed(t *testing.T) {
	t.Run("a commit to pages that came from the WAL", func(t *testing.T) {
		c := setup(t)
		c.set("old")
		assert.Equal(t, "old", c.remark(func() { c.set("new") }))
		assert.Equal(t, "new", c.remark(nil))
	})
	t.Run("a commit to a page that came from the main file", func(t *testing.T) {
		c := setup(t)
		c.checkpoint()
		c.set("new")
		wal := c.wal()
		require.NoError(t, os.Truncate(c.path+"-wal", walHeaderSize))
		assert.Equal(t, "new", c.remark(func() { require.NoError(t, os.WriteFile(c.path+"-wal", wal, 0o600)) }))
	})
	t.Run("a restart of the WAL", func(t *testing.T) {
		c := setup(t)
		assert.Equal(t, "new", c.remark(func() { c.checkpoint(); c.set("new") }))
	})
	t.Run("a WAL that comes and goes", func(t *testing.T) {
		c := setup(t)
		c.emptyWAL()
		assert.Equal(t, "new", c.remark(func() { c.set("new"); c.emptyWAL() }))
	})
	t.Run("endless restarts", func(t *testing.T) {
		c := setup(t)
		assert.ErrorIs(t, c.Read(t.Context(), func(*sql.DB) error { c.checkpoint(); c.set("new"); return nil }), ErrBusy)
	})
}

func TestBrokenCommitIsIgnored(t *testing.T) {
	c := setup(t)
	c.set("new")
	require.Equal(t, "new", c.remark(nil))
	wal := c.wal()
	require.NoError(t, os.WriteFile(c.path+"-wal", wal[:len(wal)-frameSize], 0o600))
	assert.Equal(t, "old", c.remark(nil), "without its commit frame")
	wal[len(wal)-1] ^= 1
	require.NoError(t, os.WriteFile(c.path+"-wal", wal, 0o600))
	assert.Equal(t, "old", c.remark(nil), "with a bad checksum")
}

func TestVersionFollowsContent(t *testing.T) {
	c := setup(t)
	version := func() uint64 {
		v, err := c.Version()
		require.NoError(t, err)
		return v
	}
	before := version()
	c.remark(nil)
	assert.Equal(t, before, version())
	for _, write := range []func(){func() { c.set("new") }, c.emptyWAL, func() { c.set("newer"); c.emptyWAL() }} {
		before = version()
		write()
		assert.NotEqual(t, before, version())
	}
}

func FuzzScanWAL(f *testing.F) {
	wal := setup(f).wal()
	f.Add(wal, uint16(frameSize))
	f.Fuzz(func(t *testing.T, wal []byte, cut uint16) {
		var whole, stepwise walIndex
		for _, step := range []struct {
			index *walIndex
			bytes []byte
		}{{&whole, wal}, {&stepwise, wal[:min(int(cut), len(wal))]}, {&stepwise, wal}} {
			_, err := step.index.scan(bytes.NewReader(step.bytes))
			require.NoError(t, err)
		}
		require.Equal(t, whole, stepwise)
		require.LessOrEqual(t, whole.end, int64(len(wal)))
	})
}
