package desktopsim

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"os"
	"slices"
)

const (
	pageBytes     = 4096
	reservedBytes = 80 // an IV and an HMAC-SHA512 at the end of each page
	walHeadBytes  = 32
	frameHead     = 24
	frameBytes    = frameHead + pageBytes
	walFrames     = 1000 // SQLite's default for a checkpoint, which makes a WAL of 4 MB
)

// encryptedFile writes pages as SQLCipher 4 does in WAL mode. It shares no code with the reader,
// so that one mistake cannot hide in both.
type encryptedFile struct {
	key, salt, macKey []byte
	block             cipher.Block
	main, wal         *os.File

	restarts uint32
	walSalts []byte
	sums     [2]uint32
	frames   int
	unsaved  map[uint32][]byte // pages that only the WAL holds
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func createFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func createEncrypted(path string, key []byte) (f *encryptedFile, err error) {
	f = &encryptedFile{key: key, salt: randomBytes(16), unsaved: map[uint32][]byte{}}
	macSalt := make([]byte, len(f.salt))
	for i, b := range f.salt {
		macSalt[i] = b ^ 0x3a
	}
	if f.macKey, err = pbkdf2.Key(sha512.New, string(key), macSalt, 2, 32); err != nil {
		return nil, err
	}
	if f.block, err = aes.NewCipher(key); err != nil {
		return nil, err
	}
	if f.main, err = createFile(path); err != nil {
		return nil, err
	}
	if f.wal, err = createFile(path + "-wal"); err != nil {
		return nil, errors.Join(err, f.main.Close())
	}
	return f, nil
}

func (f *encryptedFile) seal(number uint32, plain []byte) []byte {
	var prefix []byte
	plain = plain[:pageBytes-reservedBytes]
	if number == 1 {
		prefix, plain = f.salt, plain[len(f.salt):]
	}
	iv, body := randomBytes(aes.BlockSize), make([]byte, len(plain))
	cipher.NewCBCEncrypter(f.block, iv).CryptBlocks(body, plain)
	mac := hmac.New(sha512.New, f.macKey)
	mac.Write(slices.Concat(body, iv, binary.LittleEndian.AppendUint32(nil, number)))
	return slices.Concat(prefix, body, iv, mac.Sum(nil))
}

func (f *encryptedFile) writeMain(number uint32, sealed []byte) error {
	_, err := f.main.WriteAt(sealed, int64(number-1)*pageBytes)
	return err
}

// checksum carries the WAL's running checksum over data and returns it as stored.
func (f *encryptedFile) checksum(data []byte) []byte {
	for i := 0; i < len(data); i += 4 {
		this := i / 4 % 2
		f.sums[this] += binary.LittleEndian.Uint32(data[i:]) + f.sums[1-this]
	}
	return bigEndian(f.sums[:]...)
}

func bigEndian(words ...uint32) (encoded []byte) {
	for _, word := range words {
		encoded = binary.BigEndian.AppendUint32(encoded, word)
	}
	return encoded
}

// appendFrames encrypts the frames of a plain WAL onto the end of this one.
func (f *encryptedFile) appendFrames(plainWAL []byte) error {
	if len(plainWAL) <= walHeadBytes {
		return nil
	}
	if f.frames == 0 {
		if err := f.restartWAL(); err != nil {
			return err
		}
	}
	for plain := range slices.Chunk(plainWAL[walHeadBytes:], frameBytes) {
		number := binary.BigEndian.Uint32(plain)
		sealed := f.seal(number, plain[frameHead:])
		f.checksum(plain[:8])
		frame := slices.Concat(plain[:8], f.walSalts, f.checksum(sealed), sealed)
		if _, err := f.wal.WriteAt(frame, walHeadBytes+int64(f.frames)*frameBytes); err != nil {
			return err
		}
		f.unsaved[number] = sealed
		f.frames++
	}
	if f.frames >= walFrames {
		return f.checkpoint()
	}
	return nil
}

// restartWAL leaves the old frames in place, as the client does.
func (f *encryptedFile) restartWAL() error {
	f.restarts++
	f.walSalts, f.sums = randomBytes(8), [2]uint32{}
	header := append(bigEndian(0x377f0682, 3007000, pageBytes, f.restarts), f.walSalts...)
	_, err := f.wal.WriteAt(append(header, f.checksum(header)...), 0)
	return err
}

func (f *encryptedFile) checkpoint() error {
	for number, sealed := range f.unsaved {
		if err := f.writeMain(number, sealed); err != nil {
			return err
		}
	}
	clear(f.unsaved)
	f.frames = 0
	return nil
}

func (f *encryptedFile) close() error { return errors.Join(f.main.Close(), f.wal.Close()) }
