package signing

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wxflow/wxflow/activities/keyfile"
)

const (
	keyFileName = "signing.key"
	keyVersion  = 1
	keySize     = 32
)

// Key is an installation's secret. It prints as a placeholder.
type Key struct{ secret [keySize]byte }

type keyFile struct {
	Version int    `json:"version"`
	Key     []byte `json:"key"`
}

// LoadKey reads the key in dataDir and makes it at first use. Callers that race get the same key.
// A damaged file is never replaced, because running workflows would fail under another key.
func LoadKey(dataDir string) (Key, error) {
	path := filepath.Join(dataDir, keyFileName)
	fresh := keyFile{Version: keyVersion, Key: make([]byte, keySize)}
	rand.Read(fresh.Key)
	data, err := keyfile.Load(path, fresh)
	if err != nil {
		return Key{}, fmt.Errorf("the signing key %w", err)
	}
	key, err := parseKey(data)
	if err != nil {
		return Key{}, fmt.Errorf("signing key %s %w", path, err)
	}
	return key, nil
}

func parseKey(data []byte) (Key, error) {
	var file keyFile
	err := json.Unmarshal(data, &file)
	if file.Version > keyVersion {
		return Key{}, fmt.Errorf("has version %d and this wxflow knows %d; upgrade wxflow", file.Version, keyVersion)
	}
	if err != nil || file.Version != keyVersion || len(file.Key) != keySize {
		return Key{}, errors.New("is damaged; restore it from a backup, or delete it, which ends the workflows that are running")
	}
	return Key{secret: [keySize]byte(file.Key)}, nil
}

// FixedKey returns a key that anyone who knows the seed can make. It is for recorded histories.
func FixedKey(seed string) Key {
	return Key{secret: sha256.Sum256([]byte(seed))}
}

// Derive returns a secret for another use, as 64 hexadecimal digits. It reveals neither the key nor other purposes' secrets.
func (k Key) Derive(purpose string) string {
	return hex.EncodeToString(k.sum("derive", purpose))
}

// Format keeps the secret out of logs and errors.
func (Key) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[signing key]") }

func (k Key) sign(parts ...string) string {
	return base64.RawURLEncoding.EncodeToString(k.sum(parts...))
}

func (k Key) verify(signature string, parts ...string) bool {
	return hmac.Equal([]byte(signature), []byte(k.sign(parts...)))
}

// sum puts each part's length before it, so that no two lists of parts give the same input.
func (k Key) sum(parts ...string) []byte {
	mac := hmac.New(sha256.New, k.secret[:])
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}
