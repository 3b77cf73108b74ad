package bubbles

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// bestBreak returns where to cut text, after reach and at or before end: at the last break of the
// best kind. It cuts sooner only to keep a grapheme whole, and never at zero.
func bestBreak(text string, reach, end int) int {
	lineEnd := strings.LastIndexByte(text[:end], '\n') + 1
	if lineEnd <= reach {
		return breakInLine(text, lineEnd, reach, end)
	}
	for cut := lineEnd; cut > reach; {
		lineStart := strings.LastIndexByte(text[:cut-1], '\n') + 1
		if strings.TrimSpace(text[lineStart:cut]) == "" {
			return cut
		}
		cut = lineStart
	}
	return lineEnd
}

func breakInLine(text string, lineStart, reach, end int) int {
	// One more character shows whether the last grapheme goes on.
	_, next := utf8.DecodeRuneInString(text[end:])
	rest, state := text[lineStart:end+next], -1
	var sentence, word int
	grapheme := lineStart
	var afterStop, afterWideStop bool
	for rest != "" {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		// Quotes and brackets stay with the sentence that they close.
		if !strings.Contains(`"')]*_”’）」』】》`, cluster) {
			wideStop := strings.Contains("。！？…；", cluster)
			if (afterWideStop && !wideStop) || (afterStop && cluster == " ") {
				sentence = grapheme
			}
			afterStop, afterWideStop = strings.Contains(".!?", cluster), wideStop
		}
		if grapheme+len(cluster) > end {
			break
		}
		grapheme += len(cluster)
		if cluster == " " || cluster == "，" || cluster == "、" {
			word = grapheme
		}
	}
	switch {
	case sentence > reach:
		return sentence
	case word > reach:
		return word
	case grapheme > 0:
		return grapheme
	}
	return end // One grapheme is larger than a bubble.
}
