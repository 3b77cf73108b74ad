package bubbles

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// fence is a fenced code block. The opening line is [start, code), the code is [code, end) and the
// closing line, if there is one, is [end, stop).
type fence struct {
	start, code, end, stop int
	// margin keeps a line inside the list item or quote that holds the block.
	margin string
	// opener and closer are the lines, without their breaks, that stand in at a cut.
	opener, closer string
}

func findFences(source string) []fence {
	if !strings.Contains(source, "```") && !strings.Contains(source, "~~~") {
		return nil
	}
	finder := &fenceFinder{BlockParser: parser.NewFencedCodeBlockParser(), source: source}
	parser.NewParser(blockParsers(finder)).Parse(text.NewReader([]byte(source)))
	return finder.fences
}

// fenceFinder notes the lines that goldmark takes for a fence, since its tree does not keep them.
type fenceFinder struct {
	parser.BlockParser
	source string
	fences []fence
}

func (f *fenceFinder) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	_, line := reader.PeekLine()
	node, state := f.BlockParser.Open(parent, reader, pc)
	if node != nil {
		start := strings.LastIndexByte(f.source[:line.Start], '\n') + 1
		f.fences = append(f.fences, newFence(f.source[start:line.Stop], start))
	}
	return node, state
}

func (f *fenceFinder) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	_, line := reader.PeekLine()
	state := f.BlockParser.Continue(node, reader, pc)
	open := &f.fences[len(f.fences)-1]
	open.stop = line.Stop
	if state&parser.Continue != 0 {
		open.end = line.Stop
	}
	return state
}

func newFence(line string, start int) fence {
	at := strings.IndexAny(line, "`~")
	info := strings.TrimLeft(line[at:], line[at:at+1])
	var margin []byte
	for _, c := range []byte(line[:at]) {
		switch c {
		case '>':
			margin = append(margin, c)
		case '\t':
			margin = append(margin, "    "[len(margin)%4:]...)
		default:
			margin = append(margin, ' ')
		}
	}
	code := start + len(line)
	return fence{
		start: start, code: code, end: code, stop: code, margin: string(margin),
		// In a new bubble the list above is gone, and four spaces would make the fence itself code.
		opener: strings.ReplaceAll(string(margin), "    ", "  - ") + strings.TrimSpace(line[at:]),
		closer: string(margin) + line[at:len(line)-len(info)],
	}
}
