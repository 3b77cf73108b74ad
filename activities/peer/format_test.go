package peer

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// certificateFor names key without holding its private half.
func certificateFor(t *testing.T, key Key) []byte {
	public, err := base64.RawURLEncoding.DecodeString(string(key))
	require.NoError(t, err)
	template := &x509.Certificate{}
	der, err := x509.CreateCertificate(rand.Reader, template, template, ed25519.PublicKey(public), testIdentity(t).certificate.PrivateKey)
	require.NoError(t, err)
	return der
}

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "peer.key")
	keys := make([]Key, 4)
	var racers sync.WaitGroup
	for i := range keys {
		racers.Go(func() {
			if identity, err := LoadIdentity(path); assert.NoError(t, err) {
				keys[i] = identity.Key()
			}
		})
	}
	racers.Wait()
	assert.Equal(t, []Key{keys[0], keys[0], keys[0], keys[0]}, keys)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	for content, want := range map[string]string{
		"":                                    "is damaged",
		`{"version":1,"ed25519_seed":"AAAA"}`: "is damaged",
		`{"version":2,"ed25519_seed":[{}]}`:   "newer wxflow",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := LoadIdentity(path)
		assert.ErrorContains(t, err, want)
		kept, _ := os.ReadFile(path)
		assert.Equal(t, content, string(kept))
	}
}

func TestIDsDifferWithinASecondAndAcrossYears(t *testing.T) {
	identity, at := testIdentity(t), time.Date(2026, 1, 31, 15, 45, 2, 0, time.UTC)
	assert.Regexp(t, `^0131-154502_\w{3}$`, identity.MessageID(at, 0))
	assert.Regexp(t, `^0131-154502_\w{3}$`, identity.MessageID(at, 22_000))
	seen := map[string]bool{}
	for serial := range 50_000 {
		seen[identity.MessageID(at.AddDate(serial%3, 0, 0), uint64(serial))] = true
	}
	assert.Equal(t, 50_000, len(seen))
	assert.NoError(t, CheckID(identity.MessageID(at, 1<<63)))
}

func TestAddresses(t *testing.T) {
	for typed, want := range map[string]string{
		"10.0.0.1": "10.0.0.1:9527", " box.lan:80 ": "box.lan:80", "fd00::1": "[fd00::1]:9527", "[fd00::1]": "[fd00::1]:9527",
		":9527": "", "0.0.0.0": "", "[::]:1": "", "box:0": "", "box:70000": "", "tcp://box:1": "", "a b": "", "fe80::1%\x1b": "",
	} {
		got, err := dialAddress(typed)
		assert.Equal(t, want, got, typed)
		assert.Equal(t, want == "", err != nil, typed)
	}
}

var sampleCode = code{public: bytes.Repeat([]byte{1}, ed25519.PublicKeySize), secret: bytes.Repeat([]byte{2}, secretSize), address: "10.0.0.1:9527"}

func TestCodeSurvivesCopyingAndNoticesDamage(t *testing.T) {
	text := sampleCode.encode()
	got, err := parseCode("“" + strings.ToUpper(text[:40]) + "\r\n  \u200b" + text[40:] + "”\n")
	require.NoError(t, err)
	assert.Equal(t, sampleCode, got)
	for i := range len(text) - 1 {
		_, err := parseCode(text[:i])
		require.Error(t, err)
		_, err = parseCode(text[:i] + text[i+1:])
		require.Error(t, err)
	}
}

func FuzzParseCode(f *testing.F) {
	f.Add(sampleCode.encode())
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseCode(text); err == nil {
			again, err := parseCode(c.encode())
			require.NoError(t, err)
			require.Equal(t, c, again)
		}
	})
}

// readMail returns the messages in a stream, and the error that ended it.
func readMail(r *bufio.Reader) ([]Message, error) {
	var incoming assembler
	var mail []Message
	for {
		f, err := readFrame(r, maxFrame)
		if err != nil {
			return mail, err
		}
		m, complete, err := incoming.add(f)
		if err != nil {
			return mail, err
		}
		if complete {
			mail = append(mail, m)
		}
	}
}

func TestBadFramesAreRefusedBeforeTheirTextIsRead(t *testing.T) {
	const header = `{"v":1,"type":"mail","id":"0101-000000_abc",`
	for stream, want := range map[string]string{
		header + `"size":16777217}` + "\n":                                  "limit is 16 MiB",
		header + `"size":1,"text":"ab"}` + "\n":                             "more text than it announced",
		header + `"size":-1}` + "\n":                                        "more text than it announced",
		`{"v":1,"type":"part","text":"a"}` + "\n":                           "more text than it announced",
		`{"v":1,"type":"mail","id":"$(x)","size":1,"text":"a"}` + "\n":      "bad id",
		header + `"size":1,"text":"a","sent_at_ms":999999999999999}` + "\n": "bad id or date",
		`{"v":2,"size":"big"}` + "\n":                                       "newer protocol",
		"null\n":                                                            "not a frame",
		"":                                                                  "a line is over",
	} {
		source := strings.NewReader(stream + strings.Repeat("x", 4*maxFrame))
		_, err := readMail(bufio.NewReader(source))
		assert.ErrorContains(t, err, want)
		assert.Greater(t, source.Len(), 2*maxFrame)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(`{"v":1,"type":"mail","id":"0101-000000_abc","size":4,"text":"a"}` + "\n" + `{"v":1,"type":"part","text":"信"}` + "\n")
	f.Fuzz(func(t *testing.T, stream string) {
		mail, _ := readMail(bufio.NewReader(strings.NewReader(stream)))
		var wire bytes.Buffer
		for _, m := range mail {
			for f := range framesOf(m) {
				require.NoError(t, writeFrame(&wire, f))
			}
		}
		again, _ := readMail(bufio.NewReader(&wire))
		require.Equal(t, mail, again)
	})
}
