// Package plaintext reads and compares text the way people see it, not the way it is encoded.
package plaintext

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const maxFileBytes = 1 << 20

// ReadFile returns the text of a small file saved as UTF-8 or, with a byte order mark, UTF-16.
// Lines end in \n, and bytes of any other encoding come back as U+FFFD.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, encoding.BOMOverride(encoding.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than 1 MB; check that it is the right file", path)
	}
	return UnixLines(string(text)), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UnixLines makes every line of text end in \n.
func UnixLines(text string) string { return lineEnds.Replace(text) }

// Fold removes differences of width, case, accents, spacing and invisible characters.
// One space is kept between ASCII words, where it is the only sign of a word's end.
func Fold(text string) string {
	var folded strings.Builder
	var last rune
	spaced := false
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.IsSpace(r):
			spaced = true
		case !invisible(r):
			if spaced && isWordRune(last) && isWordRune(r) {
				folded.WriteByte(' ')
			}
			last, spaced = unicode.ToLower(r), false
			folded.WriteRune(last)
		}
	}
	return folded.String()
}

func invisible(r rune) bool {
	const brailleBlank = '\u2800'
	return r == brailleBlank ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Mn, unicode.Me, unicode.Other_Default_Ignorable_Code_Point)
}

// HasWord reports whether text holds word, both folded. An English word must stand by itself,
// so "pay" is not in "papaya"; Chinese has no such edges.
func HasWord(text, word string) bool {
	if word == "" {
		return false
	}
	joins := func(a, b byte) bool { return 'a' <= min(a, b) && max(a, b) <= 'z' }
	for from := 0; ; {
		found := strings.Index(text[from:], word)
		if found < 0 {
			return false
		}
		start, end := from+found, from+found+len(word)
		if (start == 0 || !joins(text[start-1], text[start])) && (end == len(text) || !joins(text[end-1], text[end])) {
			return true
		}
		from = start + 1
	}
}

func isWordRune(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
