package sqlcipher

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"hash"
)

// SQLCipher 4's defaults. A page is data, then an IV, then an HMAC; page 1 starts with the salt.
const (
	pageSize      = 4096
	saltSize      = 16
	ivOffset      = macOffset - aes.BlockSize
	macOffset     = pageSize - sha512.Size
	keyIterations = 256000
	macIterations = 2
	macSaltMask   = 0x3a
)

// ErrWrongKey says that none of the keys on offer opens the file.
var ErrWrongKey = errors.New("no key fits")

// Key is a secret that may open a database. It is always tried as the file's own key.
type Key struct {
	Secret [32]byte
	// Derive also tries it as a passphrase, which takes a large part of a second for each file.
	Derive bool
}

type (
	page [pageSize]byte
	salt [saltSize]byte
)

type pageCipher struct {
	salt  salt
	block cipher.Block
	mac   hash.Hash
}

func newPageCipher(key []byte, fileSalt salt) (*pageCipher, error) {
	macSalt := fileSalt
	for i := range macSalt {
		macSalt[i] ^= macSaltMask
	}
	macKey, err := pbkdf2.Key(sha512.New, string(key), macSalt[:], macIterations, len(key))
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return &pageCipher{salt: fileSalt, block: block, mac: hmac.New(sha512.New, macKey)}, nil
}

func dataOffset(number uint32) int {
	if number == 1 {
		return saltSize
	}
	return 0
}

func (c *pageCipher) authentic(number uint32, p *page) bool {
	c.mac.Reset()
	c.mac.Write(p[dataOffset(number):macOffset])
	c.mac.Write(binary.LittleEndian.AppendUint32(nil, number))
	return hmac.Equal(c.mac.Sum(nil), p[macOffset:])
}

func (c *pageCipher) decrypt(number uint32, p *page) {
	data := p[dataOffset(number):ivOffset]
	cipher.NewCBCDecrypter(c.block, p[ivOffset:macOffset]).CryptBlocks(data, data)
}

// keyring finds the key for a file. It remembers derivations, failed ones too, so that a wrong
// key does not cost one on every poll.
type keyring struct {
	load    func() ([]Key, error)
	derived map[derivation][]byte
}

type derivation struct {
	passphrase [32]byte
	salt       salt
}

// unlock lets the first page's HMAC decide, since raw keys and passphrases look alike.
func (k *keyring) unlock(first *page) (*pageCipher, error) {
	keys, err := k.load()
	if err != nil {
		return nil, err
	}
	fileSalt := salt(first[:saltSize])
	for _, derive := range []bool{false, true} {
		for _, key := range keys {
			if derive && !key.Derive {
				continue
			}
			secret := key.Secret[:]
			if derive {
				if secret, err = k.derive(derivation{key.Secret, fileSalt}); err != nil {
					return nil, err
				}
			}
			if c, err := newPageCipher(secret, fileSalt); err != nil || c.authentic(1, first) {
				return c, err
			}
		}
	}
	return nil, ErrWrongKey
}

func (k *keyring) derive(d derivation) ([]byte, error) {
	if key, ok := k.derived[d]; ok {
		return key, nil
	}
	key, err := pbkdf2.Key(sha512.New, string(d.passphrase[:]), d.salt[:], keyIterations, len(d.passphrase))
	if err == nil {
		k.derived[d] = key
	}
	return key, err
}
