package desktopsim

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

// database lets real SQLite write a plain twin, and copies each commit into the encrypted file.
type database struct {
	twin      *sql.DB
	twinPath  string
	encrypted *encryptedFile
}

// emptyDatabase is a first page in WAL mode that leaves room on every page for the IV and HMAC,
// which no SQL statement can ask for. See https://sqlite.org/fileformat2.html.
func emptyDatabase() []byte {
	page := make([]byte, pageBytes)
	copy(page, "SQLite format 3\x00")
	binary.BigEndian.PutUint16(page[16:], pageBytes)
	copy(page[18:], []byte{2, 2, reservedBytes, 64, 32, 32})
	const leafTable = 13
	page[100] = leafTable
	binary.BigEndian.PutUint16(page[105:], pageBytes-reservedBytes)
	return page
}

func createDatabase(path, twinPath string, key []byte, schema string) (*database, error) {
	if err := os.WriteFile(twinPath, emptyDatabase(), 0o600); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: twinPath, RawQuery: "_pragma=synchronous(off)&_pragma=wal_autocheckpoint(0)"}
	twin, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	twin.SetMaxOpenConns(1)
	encrypted, err := createEncrypted(path, key)
	if err != nil {
		return nil, errors.Join(err, twin.Close())
	}
	d := &database{twin: twin, twinPath: twinPath, encrypted: encrypted}
	if err = encrypted.writeMain(1, encrypted.seal(1, emptyDatabase())); err == nil {
		err = d.exec(schema)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *database) exec(statement string, arguments ...any) error {
	return d.commit(func(tx *sql.Tx) error {
		_, err := tx.Exec(statement, arguments...)
		return err
	})
}

func (d *database) commit(change func(*sql.Tx) error) error {
	// Emptying the twin's WAL first leaves exactly this transaction in it.
	if _, err := d.twin.Exec("PRAGMA wal_checkpoint(TRUNCATE)"); err != nil {
		return err
	}
	tx, err := d.twin.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	frames, err := os.ReadFile(d.twinPath + "-wal")
	if err != nil {
		return err
	}
	return d.encrypted.appendFrames(frames)
}

func (d *database) close() error { return errors.Join(d.twin.Close(), d.encrypted.close()) }
