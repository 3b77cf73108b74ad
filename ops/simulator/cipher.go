package simulator

import (
	"crypto/aes"
	"crypto/md5"
	"errors"
	"fmt"
)

// seal encrypts with AES-128-ECB and PKCS#7.
func seal(plain []byte, key [16]byte) []byte {
	block, _ := aes.NewCipher(key[:]) // The length is right by its type.
	sealed := make([]byte, len(plain)&^15+16)
	for i := copy(sealed, plain); i < len(sealed); i++ {
		sealed[i] = byte(len(sealed) - len(plain))
	}
	for i := 0; i < len(sealed); i += 16 {
		block.Encrypt(sealed[i:i+16], sealed[i:i+16])
	}
	return sealed
}

// unseal decrypts whole blocks in place, and checks that padding fills all beyond the announced size.
func unseal(sealed []byte, key [16]byte, size int) ([]byte, error) {
	block, _ := aes.NewCipher(key[:]) // The length is right by its type.
	for i := 0; i < len(sealed); i += 16 {
		block.Decrypt(sealed[i:i+16], sealed[i:i+16])
	}
	for _, pad := range sealed[size:] {
		if int(pad) != len(sealed)-size {
			return nil, errors.New("the upload is not AES-128-ECB with PKCS#7 under the announced key")
		}
	}
	return sealed[:size:size], nil
}

func md5Hex(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }
