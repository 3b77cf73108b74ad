// Package desktopsim plays the WeChat desktop client's side of its local store: SQLCipher files
// with a live WAL, written in pure Go for the demo, tests and benchmarks. Everything in it is
// made up, and a plain twin of each database lies outside the account's folder.
package desktopsim

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
)

// Owner is the username of the simulated account.
const Owner = "wxid_owner"

const contactSchema = `CREATE TABLE contact (id INTEGER PRIMARY KEY, username TEXT UNIQUE, local_type INTEGER, alias TEXT,
	delete_flag INTEGER, remark TEXT, remark_quan_pin TEXT, remark_pin_yin_initial TEXT,
	nick_name TEXT, pin_yin_initial TEXT, quan_pin TEXT)`

// Store is one simulated account. It is safe for concurrent use, and any process may read it.
type Store struct {
	root string

	mu       sync.Mutex
	keys     map[string]string // by path inside db_storage
	contacts *database
	shards   []*database
	serial   int64
	inSecond map[int64]int // messages so far with each create_time, for sort_seq
}

// New creates a store with no contacts and one shard, and its key file, in an empty or new folder.
func New(root string) (*Store, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	s := &Store{root: root, keys: map[string]string{}, inSecond: map[int64]int{}}
	if _, err := os.Stat(s.Dir()); err == nil {
		return nil, fmt.Errorf("%s already holds a store; name an empty folder", root)
	}
	if s.contacts, err = s.create("contact/contact.db", s.newKey("contact/contact.db"), contactSchema); err != nil {
		return nil, err
	}
	if err := s.AddShard(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Dir is the account's db_storage folder.
func (s *Store) Dir() string {
	return filepath.Join(s.root, "xwechat_files", Owner+"_5c1e", "db_storage")
}

// KeyFile is an all_keys.json, with a key for each database.
func (s *Store) KeyFile() string { return filepath.Join(s.root, "all_keys.json") }

// Contact is a row of the address book. A username that ends in @chatroom is a group.
type Contact struct {
	Username, Remark, Nickname, Alias string
	Pinyin                            string // of the nickname
	Stranger                          bool   // seen in a group, but no friend
	Deleted                           bool
}

// SetContact adds a contact or replaces the one with that username, as when a remark changes.
func (s *Store) SetContact(c Contact) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	localType := 1
	if isGroup(c.Username) {
		localType = 2
	} else if c.Stranger {
		localType = 3
	}
	return s.contacts.exec(`REPLACE INTO contact (username, local_type, alias, delete_flag, remark, nick_name, quan_pin)
		VALUES (?, ?, ?, ?, ?, ?, ?)`, c.Username, localType, c.Alias, c.Deleted, c.Remark, c.Nickname, c.Pinyin)
}

// AddShard starts a new shard, which takes all later messages. Its key is in the key file first.
func (s *Store) AddShard() error { return s.addShard(true) }

// AddShardWithoutKey is AddShard, except that the key file lacks the key until it is next written.
func (s *Store) AddShardWithoutKey() error { return s.addShard(false) }

func (s *Store) addShard(withKey bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := fmt.Sprintf("message/message_%d.db", len(s.shards))
	key := s.newKey(name)
	if withKey {
		if err := s.writeKeys(); err != nil {
			return err
		}
	}
	// The filler makes sender ids differ between shards, as they do in the client.
	shard, err := s.create(name, key, fmt.Sprintf(`
		CREATE TABLE Timestamp (timestamp INTEGER);
		INSERT INTO Timestamp VALUES (unixepoch());
		CREATE TABLE Name2Id (user_name TEXT PRIMARY KEY, is_session INTEGER);
		INSERT INTO Name2Id (rowid, user_name) VALUES (%d, 'filehelper')`, len(s.shards)+1))
	if err == nil {
		s.shards = append(s.shards, shard)
	}
	return err
}

// WriteKeys puts every database's key in the key file.
func (s *Store) WriteKeys() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeKeys()
}

func (s *Store) writeKeys() error {
	text, err := json.MarshalIndent(s.keys, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.KeyFile(), text, 0o600)
}

// Checkpoint moves what each WAL holds into its main file, so that the next write restarts the WAL.
// That also happens by itself after 1,000 pages.
func (s *Store) Checkpoint() error {
	return s.eachDatabase(func(d *database) error { return d.encrypted.checkpoint() })
}

// Close ends the writing and leaves the files as they are.
func (s *Store) Close() error { return s.eachDatabase((*database).close) }

func (s *Store) eachDatabase(do func(*database) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := do(s.contacts)
	for _, shard := range s.shards {
		err = errors.Join(err, do(shard))
	}
	return err
}

func (s *Store) newKey(name string) []byte {
	key := randomBytes(32)
	s.keys[name] = hex.EncodeToString(key)
	return key
}

func (s *Store) create(name string, key []byte, schema string) (*database, error) {
	path, twinPath := filepath.Join(s.Dir(), name), filepath.Join(s.root, "twins", name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.MkdirAll(filepath.Dir(twinPath), 0o700)); err != nil {
		return nil, err
	}
	return createDatabase(path, twinPath, key, schema)
}
