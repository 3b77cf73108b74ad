package blocklist

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const brailleBlank = '\u2800'

func isInvisible(r rune) bool {
	return !unicode.IsSpace(r) && (r == brailleBlank ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) }

// fold gives one spelling to texts that differ only in case, width or invisible characters.
func fold(text string) string {
	text = strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, text)
	text = strings.ToLower(cases.Fold().String(norm.NFKC.String(text)))
	// The Turkish İ folds to an i with a second dot.
	return norm.NFKC.String(strings.ReplaceAll(text, "i\u0307", "i"))
}

// squeeze turns each run of white space into one blank, so that a phrase matches across lines.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// compile returns a pattern for folded text. Folding the source itself would turn \D into \d
// and a full-width bracket into syntax, so only the characters that it stands for are folded.
func compile(source string) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(source, syntax.Perl&^syntax.OneLine|syntax.FoldCase)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the pattern, or drop the slashes to block it as a word", err)
	}
	foldTree(tree)
	pattern, err := regexp.Compile(tree.String())
	if err != nil {
		return nil, fmt.Errorf("%w; simplify the pattern", err)
	}
	if pattern.MatchString("") {
		return nil, errors.New("the pattern matches even an empty text; make it require a visible character")
	}
	return pattern, nil
}

// maxFoldedClass keeps negated and whole-script classes as they are.
const maxFoldedClass = 512

func foldTree(node *syntax.Regexp) {
	switch node.Op {
	case syntax.OpLiteral:
		if node.Rune = []rune(fold(string(node.Rune))); len(node.Rune) == 0 {
			node.Op = syntax.OpEmptyMatch
		}
	case syntax.OpCharClass:
		var members []rune
		for i := 0; i < len(node.Rune); i += 2 {
			for r := node.Rune[i]; r <= node.Rune[i+1]; r++ {
				if members = append(members, r); len(members) > maxFoldedClass {
					return
				}
			}
		}
		for _, r := range members {
			if folded := []rune(fold(string(r))); len(folded) == 1 && folded[0] != r {
				node.Rune = append(node.Rune, folded[0], folded[0])
			}
		}
	}
	for _, child := range node.Sub {
		foldTree(child)
	}
}
