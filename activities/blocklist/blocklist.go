// Package blocklist checks text against a file of words and patterns that must not be sent.
//
// The file has one rule a line. A line between slashes, such as /\d{11}/, is a regular
// expression in Go's syntax. A line that starts with # is a comment. Any other line is a word
// or phrase, which matches anywhere, even inside a longer word, since Chinese has no spaces.
// Case, width and invisible characters make no difference, in the rules or in the text.
// The first line that is not a comment may name the format instead, as "version 1".
package blocklist

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 4 << 20
	maxProblems = 10
)

// Rule is one line of the file.
type Rule struct {
	File string
	Line int
	// Text is the line as written. Sent over a checked channel it would be blocked in turn,
	// so use only File and Line there.
	Text string
}

// String names the rule for the sender of a blocked message.
func (r Rule) String() string { return fmt.Sprintf("%q (%s:%d)", r.Text, r.File, r.Line) }

// List is a loaded file. The zero value blocks nothing. It is safe for concurrent use.
type List struct{ rules []rule }

// rule has either a word or a pattern.
type rule struct {
	Rule
	word    string
	pattern *regexp.Regexp
}

// Load reads the file. If any line is bad it returns no list, since part of one would let
// through what the owner meant to stop.
func Load(path string) (*List, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the blocked words: %w; create the file or correct its path", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the blocked words: %w; name a text file", err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB; shorten the list of blocked words", path, maxFileSize>>20)
	}
	return parse(path, data)
}

var (
	lineEnd = regexp.MustCompile("\r\n|[\n\r\u0085\u2028\u2029]")
	// A trailing i is a habit from other languages, and changes nothing here.
	patternLine = regexp.MustCompile(`^/(.*)/i?$`)
	versionLine = regexp.MustCompile(`^version ?(\d+)$`)
)

func parse(path string, data []byte) (*List, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save the file as UTF-8", path, err)
	}
	var list List
	var problems []error
	begun := false
	for i, line := range lineEnd.Split(string(data), -1) {
		r := rule{Rule: Rule{File: path, Line: i + 1, Text: strings.TrimFunc(line, isBlank)}}
		if strings.ContainsRune(line, utf8.RuneError) || strings.ContainsRune(line, 0) {
			problems = append(problems, fmt.Errorf("%s:%d is not UTF-8 text; save the file as UTF-8", path, r.Line))
			break
		}
		if r.Text == "" || strings.HasPrefix(r.Text, "#") {
			continue
		}
		if !begun {
			begun = true
			if version := versionLine.FindStringSubmatch(squeeze(fold(r.Text))); version != nil {
				if version[1] != "1" {
					return nil, fmt.Errorf(`%s:%d: this wxflow reads version 1 of the blocked words, not %s; upgrade wxflow, or put "version 1" above this line to block it as a phrase`,
						path, r.Line, version[1])
				}
				continue
			}
		}
		if match := patternLine.FindStringSubmatch(r.Text); match == nil {
			r.word = squeeze(fold(r.Text))
		} else if r.pattern, err = compile(match[1]); err != nil {
			if problems = append(problems, fmt.Errorf("%s:%d: %w", path, r.Line, err)); len(problems) == maxProblems {
				break
			}
		}
		list.rules = append(list.rules, r)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &list, nil
}

// Check returns the first rule that the text breaks. Pass the whole message before it is cut.
// Several parts are read as bubbles in a row, so that a word cut between them is found too.
func (l *List) Check(parts ...string) (matched Rule, blocked bool) {
	if len(l.rules) == 0 {
		return Rule{}, false
	}
	readings := []string{strings.Join(parts, "")}
	if len(parts) > 1 {
		// A cut may have swallowed the blank inside a phrase.
		readings = append(readings, strings.Join(parts, "\n"))
	}
	for _, text := range readings {
		folded := fold(text)
		squeezed := squeeze(folded)
		for _, r := range l.rules {
			if r.pattern == nil && strings.Contains(squeezed, r.word) ||
				r.pattern != nil && (r.pattern.MatchString(folded) || squeezed != folded && r.pattern.MatchString(squeezed)) {
				return r.Rule, true
			}
		}
	}
	return Rule{}, false
}
