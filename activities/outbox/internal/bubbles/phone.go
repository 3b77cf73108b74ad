package bubbles

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

const deepestHeading = 4

var (
	// The ranges that Tencent's client takes for CJK.
	cjk = regexp.MustCompile(`[\x{2E80}-\x{9FFF}\x{AC00}-\x{D7AF}\x{F900}-\x{FAFF}]`)
	// Stars that CommonMark pairs up, but that are a product as in 2*3, or a pattern as in *.go.
	literalStar  = regexp.MustCompile(`^[0-9A-Za-z]\*[0-9A-Za-z(]|^(?s:.)?\*[./]`)
	labelEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`)
)

// edit replaces the bytes [from, to) of the source.
type edit struct {
	from, to int
	with     string
}

// ForPhone rewrites what the phone cannot show, and leaves every other byte as it is: an image becomes
// its link, a heading of level 5 or 6 gets level 4, and italics around CJK text lose their markers.
func ForPhone(markdown string) string {
	mayHaveItalics := strings.ContainsAny(markdown, "*_") && cjk.MatchString(markdown)
	if !mayHaveItalics && !strings.Contains(markdown, "![") && !strings.Contains(markdown, "#####") {
		return markdown
	}
	root, marks := parseInlines(markdown)
	r := rewriter{source: markdown, marks: marks}
	r.visit(root, false)
	return r.apply()
}

type rewriter struct {
	source string
	marks  map[ast.Node]marks
	edits  []edit
}

func (r *rewriter) remove(from, to int) { r.edits = append(r.edits, edit{from: from, to: to}) }

func (r *rewriter) visit(node ast.Node, inLink bool) {
	switch n := node.(type) {
	case *ast.Heading:
		r.raise(n)
	case *ast.Emphasis:
		r.straighten(n)
	case *ast.Link:
		inLink = true
	case *ast.Image:
		r.link(n, inLink)
		inLink = true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		r.visit(child, inLink)
	}
}

func (r *rewriter) raise(heading *ast.Heading) {
	if heading.Level > deepestHeading && heading.Lines().Len() > 0 {
		end := len(strings.TrimRight(r.source[:heading.Lines().At(0).Start], " \t"))
		if strings.HasSuffix(r.source[:end], strings.Repeat("#", heading.Level)) {
			r.remove(end-(heading.Level-deepestHeading), end)
		}
	}
}

func (r *rewriter) straighten(emphasis *ast.Emphasis) {
	m := r.marks[emphasis]
	if emphasis.Level == 1 && cjk.MatchString(r.source[m.open:m.close]) && !literalStar.MatchString(r.source[max(m.open-1, 0):m.open+2]) {
		r.remove(m.open, m.open+1)
		r.remove(m.close, m.close+1)
	}
}

func (r *rewriter) link(image *ast.Image, inLink bool) {
	m := r.marks[image]
	label := m.open + len("![")
	if inLink {
		// Links do not nest, so a badge keeps only its label.
		r.remove(m.open, label)
	} else {
		r.remove(m.open, m.open+len("!"))
	}
	if strings.TrimSpace(r.source[label:m.close]) == "" {
		r.edits = append(r.edits, edit{from: label, to: label, with: labelEscaper.Replace(string(image.Destination))})
	}
	if inLink {
		r.remove(m.close, m.end)
	}
}

func (r *rewriter) apply() string {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	write := func(text string) {
		// A removal must not join "!" and "[" into a new image.
		if strings.HasPrefix(text, "[") && strings.HasSuffix(out.String(), "!") {
			out.WriteByte(' ')
		}
		out.WriteString(text)
	}
	done := 0
	for _, e := range r.edits {
		if e.from >= done {
			write(r.source[done:e.from])
			write(e.with)
			done = e.to
		}
	}
	write(r.source[done:])
	return out.String()
}
