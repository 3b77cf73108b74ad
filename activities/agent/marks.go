package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Holders of a mark, besides the instance that took the prompt.
const (
	withdrawn = "withdrawn" // it never ran, and never will
	finished  = "finished"
)

// marks is a folder that says who has each prompt. A mark is a symbolic link to its holder's name:
// making one is atomic, fails if it exists, and takes no disk block. The extension makes them too.
type marks string

// keyOf makes a file name of any ids.
func keyOf(ids ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", ids))
	return hex.EncodeToString(sum[:16])
}

// holder returns "" if nobody has the prompt.
func (m marks) holder(key string) (string, error) {
	holder, err := os.Readlink(filepath.Join(string(m), key))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", storageError(err)
	}
	return holder, nil
}

// seal gives the prompt to holder unless somebody has it, and returns who has it now.
func (m marks) seal(key, holder string) (string, error) {
	err := os.Symlink(holder, filepath.Join(string(m), key))
	if errors.Is(err, fs.ErrExist) {
		return m.holder(key)
	}
	if err != nil {
		return "", storageError(err)
	}
	return holder, nil
}

func (m marks) prune(before time.Time) {
	files, _ := os.ReadDir(string(m))
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.Remove(filepath.Join(string(m), file.Name()))
		}
	}
}

func storageError(err error) error {
	return fmt.Errorf("the agent's state cannot be stored (%w); check that the disk has room", err)
}
