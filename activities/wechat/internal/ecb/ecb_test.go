package ecb

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var testKey = Key{0x00, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff}

var keyForms = []string{
	"00112233445566778899aabbccddeeff",
	"00112233445566778899AABBCCDDEEFF\n",
	"MDAxMTIyMzM0NDU1NjY3Nzg4OTlhYWJiY2NkZGVlZmY=",
	"ABEiM0RVZneImaq7zN3u/w==",
	"ABEiM0RVZneImaq7zN3u_w",
}

func encrypted(t *testing.T, plain []byte) []byte {
	ciphertext, err := io.ReadAll(Encrypt(iotest.HalfReader(bytes.NewReader(plain)), testKey))
	require.NoError(t, err)
	return ciphertext
}

func TestKnownCiphertext(t *testing.T) {
	assert.Equal(t, "9d86c8612e085e93a235794a708af7a9", hex.EncodeToString(encrypted(t, []byte("hello"))))
}

func TestParseKey(t *testing.T) {
	for _, form := range keyForms {
		key, err := ParseKey(form)
		require.NoError(t, err, form)
		assert.Equal(t, testKey, key, form)
	}
	for _, bad := range []string{"", "0011", "not a key", strings.Repeat("z", 43)} {
		_, err := ParseKey(bad)
		assert.Error(t, err, bad)
	}
}

func TestRoundTripAroundEveryBoundary(t *testing.T) {
	for _, size := range []int{0, 1, 15, 16, 17, chunkSize - 17, chunkSize - 16, chunkSize - 1, chunkSize, chunkSize + 1, 2*chunkSize - 17, 3 * chunkSize} {
		plain := bytes.Repeat([]byte("seventeen bytes.."), size/17+1)[:size]
		ciphertext := encrypted(t, plain)
		require.EqualValues(t, CipherSize(int64(size)), len(ciphertext))
		var back bytes.Buffer
		require.NoError(t, Decrypt(&back, iotest.DataErrReader(bytes.NewReader(ciphertext)), testKey))
		require.True(t, bytes.Equal(plain, back.Bytes()), size)
	}
}

func TestDecryptNoticesDamage(t *testing.T) {
	whole := encrypted(t, []byte("two blocks of text, or so"))
	for _, damaged := range [][]byte{nil, whole[:31], whole[:16]} {
		assert.ErrorIs(t, Decrypt(io.Discard, bytes.NewReader(damaged), testKey), ErrDamaged)
	}
	assert.ErrorIs(t, Decrypt(io.Discard, bytes.NewReader(whole), Key{}), ErrDamaged)
	cutOff := io.MultiReader(bytes.NewReader(whole), iotest.ErrReader(io.ErrUnexpectedEOF))
	assert.ErrorIs(t, Decrypt(io.Discard, cutOff, testKey), io.ErrUnexpectedEOF)
}

func FuzzDecrypt(f *testing.F) {
	hello, _ := hex.DecodeString("9d86c8612e085e93a235794a708af7a9")
	for _, form := range keyForms {
		f.Add(form, hello)
	}
	f.Fuzz(func(t *testing.T, keyText string, ciphertext []byte) {
		key, err := ParseKey(keyText)
		var plain bytes.Buffer
		if err != nil || Decrypt(&plain, bytes.NewReader(ciphertext), key) != nil {
			return
		}
		again, err := io.ReadAll(Encrypt(&plain, key))
		require.NoError(t, err)
		require.Equal(t, ciphertext, again)
	})
}
