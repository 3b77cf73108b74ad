package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// book is a ledger that fails the test instead of returning errors.
type book struct {
	*Ledger
	t   *testing.T
	dir string
}

// newBook's folder has every character that a database address could take for its own.
func newBook(t *testing.T) *book {
	b := &book{t: t, dir: filepath.Join(t.TempDir(), "数据 ?#%20")}
	require.NoError(t, os.Mkdir(b.dir, 0o700))
	b.open()
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (b *book) open() {
	var err error
	b.Ledger, err = Open(b.dir)
	require.NoError(b.t, err)
}

func (b *book) reopen() {
	require.NoError(b.t, b.Close())
	b.open()
}

func (b *book) do(change func(*Tx)) {
	b.t.Helper()
	require.NoError(b.t, b.Write(change))
}

func TestTheLedgerIsPrivateAndSynced(t *testing.T) {
	b := newBook(t)
	b.do(func(tx *Tx) {
		assert.Equal(t, "wal", scalar[string](tx, "PRAGMA journal_mode"))
		assert.Equal(t, 2, scalar[int](tx, "PRAGMA synchronous"))
	})
	files, err := os.ReadDir(b.dir)
	require.NoError(t, err)
	require.Len(t, files, 3)
	for _, file := range files {
		info, err := file.Info()
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), file.Name())
	}
}

func TestAMessageIsTakenOnceByItsIDAcrossRestarts(t *testing.T) {
	b := newBook(t)
	message := Message{ID: WeChatKey("bot", "1"), Project: "web", Body: Body{Text: "'); DROP TABLE inbox; --"}}
	b.do(func(tx *Tx) {
		assert.True(t, tx.Take(message))
		assert.True(t, tx.Settle(message.ID, "first", ""))
	})
	b.reopen()
	b.do(func(tx *Tx) {
		assert.False(t, tx.Take(message))
		assert.False(t, tx.Settle(message.ID, "second", ""))
		assert.False(t, tx.Withdraw(message.ID))
		message.ID = WeChatKey("bot", "2")
		assert.True(t, tx.Take(message), "equal text with another id is another message")
		assert.True(t, tx.Take(Message{ID: "dropped"}))
		pending := tx.Pending("web", false, 10)
		require.Len(t, pending, 1)
		assert.Equal(t, message.Body, pending[0].Body)
		assert.Empty(t, tx.Pending("", false, 10))
	})
}

func TestTheCursorMovesInTheSameCommitAsItsMessages(t *testing.T) {
	b := newBook(t)
	b.do(func(tx *Tx) { tx.SeedLogin(Login{Bot: "bot", User: "alice", Cursor: "before"}) })
	store := func(tx *Tx) {
		tx.Take(Message{ID: "1", Project: "web"})
		tx.MoveCursor("bot", "after")
	}
	expect := func(cursor string, messages int) {
		b.reopen()
		b.do(func(tx *Tx) {
			login, _ := tx.Login("bot")
			assert.Equal(t, cursor, login.Cursor)
			assert.Len(t, tx.Pending("web", false, 10), messages)
		})
	}
	require.Error(t, b.Write(func(tx *Tx) {
		store(tx)
		tx.AddNote("no such turn", "key", KindNotice, "")
	}))
	expect("before", 0)
	assert.Panics(t, func() { _ = b.Write(func(tx *Tx) { store(tx); panic("a bug") }) })
	expect("before", 0)
	b.do(store)
	expect("after", 1)
}

func TestATokenSurvivesARestartButNotAChangeOfOwner(t *testing.T) {
	b := newBook(t)
	b.do(func(tx *Tx) {
		tx.SeedLogin(Login{Bot: "bot", User: "alice"})
		tx.Hear("bot", "token")
		tx.Hear("bot", "")
	})
	b.reopen()
	for _, owner := range []struct{ user, token string }{{"alice", "token"}, {"bob", ""}} {
		b.do(func(tx *Tx) {
			tx.SeedLogin(Login{Bot: "bot", User: owner.user})
			login, _ := tx.Login("bot")
			assert.Equal(t, owner.token, login.ContextToken)
		})
	}
}

func TestOnlyACommitThatChangedSomethingWakesAWaiter(t *testing.T) {
	b := newBook(t)
	for _, wakes := range []bool{true, false} {
		changed := b.Changed()
		b.do(func(tx *Tx) { tx.Take(Message{ID: "1"}) })
		assert.Equal(t, wakes, changed != b.Changed())
	}
}

func TestAnUpgradeBacksUpFirstAndIsAllOrNothing(t *testing.T) {
	b := newBook(t)
	b.do(func(tx *Tx) { tx.Take(Message{ID: "kept"}) })
	path, current := filepath.Join(b.dir, FileName), len(migrations())
	holds := func(l *Ledger) (kept bool) {
		require.NoError(t, l.Read(func(tx *Tx) { _, kept = tx.Message("kept") }))
		return kept
	}

	require.Error(t, b.migrate(path, append(migrations(), "DELETE FROM inbox", "nonsense")))
	assert.True(t, holds(b.Ledger))
	require.NoError(t, b.requireCurrent())

	require.NoError(t, b.migrate(path, append(migrations(), "DELETE FROM inbox")))
	assert.False(t, holds(b.Ledger))
	backup, err := connect(fmt.Sprintf("%s.format-%d", path, current), (*Ledger).requireCurrent)
	require.NoError(t, err)
	defer backup.Close()
	assert.True(t, holds(backup))
}

func TestAFileThatCannotBeUsedIsRefusedAndLeftAlone(t *testing.T) {
	b := newBook(t)
	path := filepath.Join(b.dir, FileName)
	require.NoError(t, b.migrate(path, append(migrations(), "CREATE TABLE future (x)")))
	require.NoError(t, b.Close())
	newer, err := os.ReadFile(path)
	require.NoError(t, err)

	for advice, content := range map[string][]byte{"upgrade wxflow": newer, "wxflow restore": []byte("this is no database, though it is long enough to have a header")} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		for _, open := range []func(string) (*Ledger, error){Open, Visit} {
			_, err := open(b.dir)
			assert.ErrorContains(t, err, advice)
		}
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, after)
	}
	_, err = Visit(t.TempDir())
	assert.ErrorIs(t, err, ErrNone)
}
