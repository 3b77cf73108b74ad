package bubbles

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Inline markup can cost goldmark quadratic time, so it is read only within bounds that prose keeps.
const (
	maxBlockBytes  = 16 << 10
	maxBrokenLinks = 16
)

// marks are the offsets of an inline's opening and closing markers, and of an image's end.
// goldmark's tree does not keep them, so the parsers below note them on the way.
type marks struct{ open, close, end int }

func parseInlines(source string) (ast.Node, map[ast.Node]marks) {
	found := map[ast.Node]marks{}
	root := parser.NewParser(
		blockParsers(parser.NewFencedCodeBlockParser()),
		parser.WithParagraphTransformers(
			util.Prioritized(boundedTransformer{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(extension.NewTableParagraphTransformer(), 200),
		),
		parser.WithInlineParsers(
			util.Prioritized(boundedInline{parser.NewCodeSpanParser()}, 100),
			util.Prioritized(boundedInline{&imageFinder{InlineParser: parser.NewLinkParser(), found: found}}, 200),
			util.Prioritized(boundedInline{parser.NewAutoLinkParser()}, 300),
			util.Prioritized(boundedInline{&emphasisFinder{InlineParser: parser.NewEmphasisParser(), found: found}}, 500),
		),
	).Parse(text.NewReader([]byte(source)))
	return root, found
}

func isLong(block ast.Node) bool {
	lines := block.Lines()
	return lines.Len() > 0 && lines.At(lines.Len()-1).Stop-lines.At(0).Start > maxBlockBytes
}

type boundedTransformer struct{ parser.ParagraphTransformer }

func (b boundedTransformer) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if !isLong(paragraph) {
		b.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

type boundedInline struct{ parser.InlineParser }

func (b boundedInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if isLong(parent) {
		return nil
	}
	return b.InlineParser.Parse(parent, block, pc)
}

func (b boundedInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

type imageFinder struct {
	parser.InlineParser
	found map[ast.Node]marks
	// broken counts the "](" of this block that made no link, each of which was read to the end of its line.
	broken int
}

func (f *imageFinder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if f.broken == maxBrokenLinks {
		return nil
	}
	line, before := block.PeekLine()
	node := f.InlineParser.Parse(parent, block, pc)
	if node == nil && bytes.HasPrefix(line, []byte("](")) {
		f.broken++
	}
	if image, ok := node.(*ast.Image); ok {
		_, after := block.Position()
		f.found[image] = marks{open: image.Pos(), close: before.Start, end: after.Start}
	}
	return node
}

// CloseBlock lets the link parser turn brackets that never closed back into text.
func (f *imageFinder) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	f.broken = 0
	f.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// emphasisFinder is also the processor of the delimiters that it finds, to see which two are paired.
type emphasisFinder struct {
	parser.InlineParser
	parser.DelimiterProcessor
	found          map[ast.Node]marks
	opener, closer *parser.Delimiter
}

func (f *emphasisFinder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	node := f.InlineParser.Parse(parent, block, pc)
	if delimiter, ok := node.(*parser.Delimiter); ok {
		f.DelimiterProcessor, delimiter.Processor = delimiter.Processor, f
	}
	return node
}

func (f *emphasisFinder) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	f.opener, f.closer = opener, closer
	return f.DelimiterProcessor.CanOpenCloser(opener, closer)
}

// OnMatch runs when both runs have been shortened: the opener from its end, the closer from its start.
func (f *emphasisFinder) OnMatch(consumed int) ast.Node {
	node := f.DelimiterProcessor.OnMatch(consumed)
	f.found[node] = marks{
		open:  f.opener.Segment.Start + f.opener.Length,
		close: f.closer.Segment.Start + f.closer.OriginalLength - f.closer.Length - consumed,
	}
	return node
}
