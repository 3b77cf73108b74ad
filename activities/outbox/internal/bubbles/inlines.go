package bubbles

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxInlineBlock bounds the paragraphs whose inline markup is read, which can cost goldmark quadratic
// time. A longer one fills more than a bubble, and is data rather than prose.
const maxInlineBlock = 16 << 10

// marks are the offsets of an inline's opening and closing markers, and of an image's end.
// goldmark's tree does not keep them, so the parsers below note them on the way.
type marks struct{ open, close, end int }

func parseInlines(source string) (ast.Node, map[ast.Node]marks) {
	found := map[ast.Node]marks{}
	root := parser.NewParser(
		blockParsers(parser.NewFencedCodeBlockParser()),
		parser.WithParagraphTransformers(
			util.Prioritized(bounded{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(extension.NewTableParagraphTransformer(), 200),
			util.Prioritized(skipLong{}, 300),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(&imageFinder{InlineParser: parser.NewLinkParser(), found: found}, 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(&emphasisFinder{InlineParser: parser.NewEmphasisParser(), found: found}, 500),
		),
	).Parse(text.NewReader([]byte(source)))
	return root, found
}

func isLong(paragraph *ast.Paragraph) bool {
	lines := paragraph.Lines()
	return lines.Len() > 0 && lines.At(lines.Len()-1).Stop-lines.At(0).Start > maxInlineBlock
}

type bounded struct{ parser.ParagraphTransformer }

func (b bounded) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if !isLong(paragraph) {
		b.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

type skipLong struct{}

func (skipLong) Transform(paragraph *ast.Paragraph, _ text.Reader, _ parser.Context) {
	if isLong(paragraph) {
		paragraph.Parent().ReplaceChild(paragraph.Parent(), paragraph, ast.NewTextBlock())
	}
}

type imageFinder struct {
	parser.InlineParser
	found map[ast.Node]marks
}

func (f *imageFinder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	_, before := block.Position()
	node := f.InlineParser.Parse(parent, block, pc)
	if image, ok := node.(*ast.Image); ok {
		_, after := block.Position()
		f.found[image] = marks{open: image.Pos(), close: before.Start, end: after.Start}
	}
	return node
}

// CloseBlock lets the link parser turn brackets that never closed back into text.
func (f *imageFinder) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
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
