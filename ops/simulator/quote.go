package simulator

import (
	"strings"
	"unicode/utf8"
)

// Quote makes a Message a reply.
type Quote struct {
	Form QuoteForm
	// ID is that of a Bubble or of an earlier Message.
	ID string
	// Of is the quoted content. QuoteInline sends it along, and Part needs its Text.
	Of Message
	// Part selects the last occurrence of this text in Of.Text.
	Part string
	// RelativeEnd counts the end of Part from just after its start, as some phones do.
	RelativeEnd bool
}

// QuoteForm is how a quote is written.
type QuoteForm int

const (
	// QuoteByItemID is today's usual form: an item with an id and no content.
	QuoteByItemID QuoteForm = iota
	// QuoteByServerID has the id alone.
	QuoteByServerID
	// QuoteInline is the old form, with the content and no id.
	QuoteInline
	// QuoteOfType8 has an id on an item of a type without text.
	QuoteOfType8
	// QuoteBlank has neither id nor content.
	QuoteBlank
)

func (p *Phone) reference(q Quote) object {
	ref := object{}
	switch q.Form {
	case QuoteByItemID:
		ref["message_item"] = object{"type": 0, "msg_id": q.ID}
	case QuoteByServerID:
		ref["svr_id"] = q.ID
	case QuoteInline:
		if items := p.items(q.Of); len(items) > 0 {
			ref["message_item"] = items[0]
		}
	case QuoteOfType8:
		ref["message_item"] = object{"type": 8, "msg_id": q.ID}
	case QuoteBlank:
		ref["message_item"] = object{}
	}
	if q.Part != "" {
		ref["partial_text"] = selection(q.Of.Text, q.Part, q.RelativeEnd)
	}
	return ref
}

// selection marks a part by its first and last characters, and by how many like them come before.
func selection(whole, part string, relativeEnd bool) object {
	from := strings.LastIndex(whole, part)
	if from < 0 {
		panic("simulator: Quote.Part is not in Quote.Of.Text")
	}
	_, firstSize := utf8.DecodeRuneInString(part)
	_, lastSize := utf8.DecodeLastRuneInString(part)
	start, end := part[:firstSize], part[len(part)-lastSize:]
	beforeEnd := whole[:from+len(part)-lastSize]
	if relativeEnd && len(part) > firstSize {
		beforeEnd = beforeEnd[from+firstSize:]
	}
	return object{
		"start": start, "startindex": strings.Count(whole[:from], start),
		"end": end, "endindex": strings.Count(beforeEnd, end), "quotemd5": md5Hex([]byte(part)),
	}
}
