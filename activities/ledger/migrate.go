package ledger

import (
	"context"
	"embed"
	"fmt"
)

// The format's version is the number of files here. A released file is never edited: a change is a new one.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() []string {
	entries, _ := migrationFiles.ReadDir("migrations") // embedded, so it cannot fail
	steps := make([]string, len(entries))
	for i, entry := range entries {
		step, _ := migrationFiles.ReadFile("migrations/" + entry.Name())
		steps[i] = string(step)
	}
	return steps
}

func (l *Ledger) version(newestKnown int) (version int, err error) {
	if err := l.Read(func(tx *Tx) { version = scalar[int](tx, "PRAGMA user_version") }); err != nil {
		return 0, err
	}
	if version > newestKnown {
		return 0, fmt.Errorf("the ledger has format %d and this wxflow knows only up to %d; upgrade wxflow", version, newestKnown)
	}
	return version, nil
}

func (l *Ledger) requireCurrent() error {
	current := len(migrations())
	switch version, err := l.version(current); {
	case err != nil:
		return err
	case version == 0:
		return ErrNone
	case version < current:
		return fmt.Errorf("the ledger has the older format %d; start or restart the worker, which upgrades it", version)
	}
	return nil
}

func (l *Ledger) migrate(path string, steps []string) error {
	version, err := l.version(len(steps))
	if err != nil || version == len(steps) {
		return err
	}
	if version > 0 {
		if err := l.copyTo(fmt.Sprintf("%s.format-%d", path, version)); err != nil {
			return fmt.Errorf("back up the ledger before upgrading it: %w", err)
		}
	}
	return l.Write(func(tx *Tx) {
		for _, step := range append(steps[version:], fmt.Sprintf("PRAGMA user_version = %d", len(steps))) {
			if tx.err == nil {
				_, tx.err = l.conn.ExecContext(context.Background(), step)
			}
		}
	})
}
