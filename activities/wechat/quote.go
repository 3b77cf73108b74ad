package wechat

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"strings"

	"github.com/wxflow/wxflow/activities/wechat/internal/wire"
)

// Quote is the message that a message replies to. Usually only ID is set, and every field may be empty.
type Quote struct {
	// ID matches the ID of an earlier Message or the MessageID of an earlier Result.
	ID string `json:"id,omitempty"`
	// Text is the quoted text, or WeChat's summary of it, when it came inline.
	Text  string  `json:"text,omitempty"`
	Media []Media `json:"media,omitempty"`
	// Part is set when only a part of the text was selected.
	Part *Part `json:"part,omitempty"`
}

// Part runs from one occurrence of Start through one occurrence of End. Occurrences count from zero.
type Part struct {
	Start      string `json:"start"`
	End        string `json:"end"`
	StartIndex int    `json:"startIndex"`
	EndIndex   int    `json:"endIndex"`
	MD5        string `json:"md5,omitempty"`
}

func readQuote(ref wire.Ref) *Quote {
	q := &Quote{
		ID:   localID(cmp.Or(ref.ServerID, ref.Item.ID)),
		Text: cmp.Or(ref.Item.Text.Text, ref.Item.Voice.Text, strings.TrimSpace(ref.Title)),
	}
	for _, media := range mediaOf(ref.Item) {
		// A quote may give a type and an id alone; the id then finds the file.
		if media.URL != "" || media.Param != "" {
			q.Media = append(q.Media, media)
		}
	}
	if p := ref.Partial; p != nil {
		q.Part = &Part{Start: p.Start, End: p.End, StartIndex: int(p.StartIndex), EndIndex: int(p.EndIndex), MD5: p.MD5}
	}
	return q
}

// Excerpt returns the selected part of the quoted message's text, or all of it when no part is found.
func (q Quote) Excerpt(whole string) string {
	p := q.Part
	if p == nil {
		return whole
	}
	start := occurrence(whole, p.Start, p.StartIndex, 0)
	if start < 0 {
		return whole
	}
	// Phones count End either from the beginning or from just after Start; the hash says which.
	for _, from := range []int{0, start + len(p.Start)} {
		end := occurrence(whole, p.End, p.EndIndex, from)
		if end < start {
			continue
		}
		part := whole[start : end+len(p.End)]
		if sum := md5.Sum([]byte(part)); p.MD5 == "" || strings.EqualFold(p.MD5, hex.EncodeToString(sum[:])) {
			return part
		}
	}
	return whole
}

// occurrence returns the offset of the nth non-overlapping sub at or after from, or -1.
func occurrence(text, sub string, n, from int) int {
	for ; sub != "" && n >= 0; n-- {
		i := strings.Index(text[from:], sub)
		if i < 0 {
			break
		}
		if n == 0 {
			return from + i
		}
		from += i + len(sub)
	}
	return -1
}
