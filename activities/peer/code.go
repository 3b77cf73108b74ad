package peer

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// defaultPort completes an address that has none.
const defaultPort = 9527

const (
	codePrefix  = "WXPEER"
	codeVersion = 1
	secretSize  = 16
)

var codeEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// code is what an invite carries to the other machine. As text it is one word of letters and
// digits, which a double click selects and no shell or chat program alters.
type code struct {
	public  ed25519.PublicKey
	secret  []byte
	address string
}

func (c code) encode() string {
	data := slices.Concat([]byte{codeVersion}, c.public, c.secret, []byte(c.address))
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return strings.ToLower(codePrefix + codeEncoding.EncodeToString(data))
}

// parseCode ignores case, and the quotes, blanks and line breaks that copying adds.
func parseCode(text string) (code, error) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, text)
	text, ok := strings.CutPrefix(text, codePrefix)
	if !ok {
		return code{}, errors.New(`that is not an invite code; run "wxflow peer invite" on the other machine and copy the word that starts with wxpeer`)
	}
	const secretAt, addressAt = 1 + ed25519.PublicKeySize, 1 + ed25519.PublicKeySize + secretSize
	data, err := codeEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	if err != nil || end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return code{}, errCodeDamaged
	}
	if data[0] > codeVersion {
		return code{}, errors.New("the invite code comes from a newer wxflow; upgrade this one")
	}
	if end <= addressAt {
		return code{}, errCodeDamaged
	}
	address, err := dialAddress(string(data[addressAt:end]))
	return code{public: data[1:secretAt], secret: data[secretAt:addressAt], address: address}, err
}

var errCodeDamaged = errors.New("the invite code is cut short or mistyped; copy all of it again")

func digestOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,252}$`)

// splitAddress reads HOST or HOST:PORT. The host is never implied, so that nobody listens
// on every network by accident.
func splitAddress(address string) (host, port string, err error) {
	address = strings.TrimSpace(address)
	host, port, err = net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), strconv.Itoa(defaultPort)
	}
	ip, ipErr := netip.ParseAddr(host)
	validHost := hostPattern.MatchString(host) || ipErr == nil && (ip.Zone() == "" || hostPattern.MatchString(ip.Zone()))
	number, portErr := strconv.ParseUint(port, 10, 16)
	if !validHost || portErr != nil {
		return "", "", fmt.Errorf("%.80q is not an address; write HOST:PORT, as in 10.0.0.1:%d", address, defaultPort)
	}
	return host, strconv.FormatUint(number, 10), nil
}

func dialAddress(address string) (string, error) {
	host, port, err := splitAddress(address)
	if err != nil {
		return "", err
	}
	if net.ParseIP(host).IsUnspecified() || port == "0" {
		return "", fmt.Errorf("another machine cannot dial %s; give the address at which it reaches this one", address)
	}
	return net.JoinHostPort(host, port), nil
}
