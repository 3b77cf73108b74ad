package escalation

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/wxflow/wxflow/activities/internal/plaintext"
)

const (
	harmlessSection = "harmless"
	blockedSection  = "blocked"
)

var (
	versionLine = regexp.MustCompile(`^version ?(\d+)$`)
	sectionLine = regexp.MustCompile(`^[\[【]([^:\]】]+)(?::(incoming|draft))?[\]】]$`)
	nonASCII    = regexp.MustCompile(`[^\x00-\x7f]`)
)

type parser struct {
	Rules
	section rule // what the rules below the last heading share
}

func parse(file, text string) (*Rules, error) {
	var p parser
	for i, line := range strings.Split(text, "\n") {
		if err := p.read(i+1, strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	if len(p.rules) == 0 {
		return nil, fmt.Errorf("%s:1: there is no rule, so nothing would be escalated; add one, or delete the file to use the built-in rules", file)
	}
	return &p.Rules, nil
}

// read goes by the folded line, so that punctuation typed with a Chinese keyboard works too.
func (p *parser) read(number int, line string) error {
	folded := plaintext.Fold(line)
	version := versionLine.FindStringSubmatch(folded)
	switch {
	case strings.ContainsRune(line, utf8.RuneError) || strings.ContainsRune(line, 0):
		return errors.New("this is not UTF-8; save the file as UTF-8")
	case folded == "" || strings.HasPrefix(folded, "#"):
		return nil
	case version != nil && p.section.topic == "":
		if version[1] != "1" {
			return fmt.Errorf("this wxflow reads version 1 of the rules, not %s; upgrade wxflow", version[1])
		}
		return nil
	case strings.HasPrefix(folded, "[") || strings.HasPrefix(folded, "【"):
		return p.startSection(folded)
	case p.section.topic == "":
		return errors.New("this rule is under no heading; put one such as [money] above it")
	case strings.HasPrefix(line, "/"):
		return p.addPattern(number, line)
	default:
		return p.addWords(number, folded)
	}
}

func (p *parser) startSection(folded string) error {
	heading := sectionLine.FindStringSubmatch(folded)
	if heading == nil {
		return errors.New("this is not a heading; write [topic], [topic: incoming] or [topic: draft] on a line of its own")
	}
	p.section = rule{topic: heading[1], only: Side(heading[2])}
	if p.section.only != "" && (p.section.topic == harmlessSection || p.section.topic == blockedSection) {
		return fmt.Errorf("this section takes no side; write [%s]", p.section.topic)
	}
	return nil
}

func (p *parser) addPattern(number int, line string) error {
	source, closed := strings.CutSuffix(line[1:], "/")
	if !closed {
		return errors.New("the pattern is not closed; end the line with /")
	}
	if p.section.topic == blockedSection {
		return errors.New("[blocked] takes no patterns; list the words")
	}
	// ASCII is the pattern's syntax and stays as it is; the rest must look like folded text.
	source = nonASCII.ReplaceAllStringFunc(source, func(r string) string { return regexp.QuoteMeta(plaintext.Fold(r)) })
	pattern, err := regexp.Compile("(?i)" + source)
	if err != nil {
		return fmt.Errorf("%w; correct it, or drop the slashes to match plain words", err)
	}
	if pattern.MatchString("") {
		return errors.New("the pattern matches even an empty text; look for a stray | or *")
	}
	p.add(number, "", pattern)
	return nil
}

func (p *parser) addWords(number int, folded string) error {
	if strings.Contains(folded, "#") {
		return errors.New("a comment cannot follow a rule; give it a line of its own, or write /#/ to match that sign")
	}
	for word := range strings.FieldsFuncSeq(folded, func(r rune) bool { return strings.ContainsRune(",、;", r) }) {
		p.add(number, word, nil)
	}
	return nil
}

func (p *parser) add(number int, word string, pattern *regexp.Regexp) {
	r := p.section
	r.line, r.word, r.pattern = number, word, pattern
	switch r.topic {
	case harmlessSection:
		p.harmless = append(p.harmless, r)
	case blockedSection:
		p.blocked = append(p.blocked, word)
	default:
		p.rules = append(p.rules, r)
	}
}
