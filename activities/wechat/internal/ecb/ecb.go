// Package ecb streams the cipher of WeChat's CDN: AES-128 in ECB mode with PKCS#7 padding.
// The standard library leaves ECB out on purpose; the protocol gives us no choice.
package ecb

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"strings"
)

const chunkSize = 64 << 10

// ErrDamaged means that the ciphertext is incomplete or belongs to another key.
var ErrDamaged = errors.New("the file is damaged or its key is wrong")

// Key is the key of one file.
type Key [16]byte

// ParseKey reads 32 hex digits, base64 of those digits, or base64 of the 16 bytes.
// Like Tencent's client it takes either base64 alphabet, padded or not.
func ParseKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(Key{}) {
		raw, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
		if err == nil && len(raw) == 2*len(Key{}) {
			raw, err = hex.DecodeString(string(raw))
		}
	}
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, errors.New("the file has no readable key")
	}
	return Key(raw), nil
}

func (k Key) block() cipher.Block {
	block, _ := aes.NewCipher(k[:]) // Only a wrong length fails, which the type rules out.
	return block
}

// CipherSize is the length of the ciphertext of so many bytes.
func CipherSize(plain int64) int64 {
	return (plain/aes.BlockSize + 1) * aes.BlockSize
}

// Encrypt returns a reader of the ciphertext of plain.
func Encrypt(plain io.Reader, key Key) io.Reader {
	return &encrypter{plain: plain, block: key.block(), chunk: make([]byte, chunkSize)}
}

type encrypter struct {
	plain  io.Reader
	block  cipher.Block
	chunk  []byte
	unread []byte
	padded bool
}

func (e *encrypter) Read(p []byte) (int, error) {
	if len(e.unread) == 0 {
		if e.padded {
			return 0, io.EOF
		}
		n, ended, err := fill(e.plain, e.chunk)
		if err != nil {
			return 0, err
		}
		e.unread = e.chunk[:n]
		if ended {
			pad := aes.BlockSize - n%aes.BlockSize
			e.unread, e.padded = append(e.unread, bytes.Repeat([]byte{byte(pad)}, pad)...), true
		}
		eachBlock(e.unread, e.block.Encrypt)
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

// Decrypt writes the plaintext to w. Damage shows only at the end, when most of it is already written.
func Decrypt(w io.Writer, ciphertext io.Reader, key Key) error {
	block, chunk, kept := key.block(), make([]byte, chunkSize), 0
	for {
		n, ended, err := fill(ciphertext, chunk[kept:])
		if err != nil {
			return err
		}
		if n%aes.BlockSize != 0 || kept+n == 0 {
			return ErrDamaged
		}
		eachBlock(chunk[kept:kept+n], block.Decrypt)
		plain := chunk[:kept+n]
		if ended {
			return writeUnpadded(w, plain)
		}
		// The last block waits, since it may turn out to hold the padding.
		last := len(plain) - aes.BlockSize
		if _, err := w.Write(plain[:last]); err != nil {
			return err
		}
		kept = copy(chunk, plain[last:])
	}
}

func writeUnpadded(w io.Writer, plain []byte) error {
	pad := plain[len(plain)-1]
	if pad == 0 || pad > aes.BlockSize || !bytes.HasSuffix(plain, bytes.Repeat([]byte{pad}, int(pad))) {
		return ErrDamaged
	}
	_, err := w.Write(plain[:len(plain)-int(pad)])
	return err
}

// fill is io.ReadFull, except that it tells a clean end from a connection's ErrUnexpectedEOF.
func fill(r io.Reader, buf []byte) (n int, ended bool, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if err == io.EOF {
		return n, true, nil
	}
	return n, false, err
}

func eachBlock(data []byte, crypt func(dst, src []byte)) {
	for ; len(data) > 0; data = data[aes.BlockSize:] {
		crypt(data, data)
	}
}
