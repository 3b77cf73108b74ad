package wechat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/simulator"
)

func TestEveryQuoteForm(t *testing.T) {
	c := newChat(t)
	id := c.SendText(t.Context(), c.envelope(), "earlier").MessageID
	quote := func(q simulator.Quote) *Quote {
		return c.receive(t, simulator.Message{Text: "this", Voice: q.Form == simulator.QuoteByServerID, Quote: &q}).Quote
	}
	for form, want := range map[simulator.QuoteForm]Quote{
		simulator.QuoteByItemID: {ID: id}, simulator.QuoteByServerID: {ID: id}, simulator.QuoteOfType8: {ID: id},
		simulator.QuoteInline: {Text: "earlier"}, simulator.QuoteBlank: {},
	} {
		assert.Equal(t, &want, quote(simulator.Quote{Form: form, ID: id, Of: simulator.Message{Text: "earlier"}}))
	}

	picture := quote(simulator.Quote{Form: simulator.QuoteInline, Of: simulator.Message{Image: []byte("pixels")}})
	require.Len(t, picture.Media, 1)
	assert.Equal(t, "pixels", c.download(t, picture.Media[0]))

	const whole = "好的。好了。好吗。好啊。"
	for _, relative := range []bool{false, true} {
		assert.Equal(t, "好吗。", quote(simulator.Quote{ID: id, Of: simulator.Message{Text: whole}, Part: "好吗。", RelativeEnd: relative}).Excerpt(whole))
	}
}

func TestExcerpt(t *testing.T) {
	const whole = "ab cd ab ef"
	for part, want := range map[Part]string{
		{Start: "ab", StartIndex: 1, End: "ef", MD5: "BC68E2639E32032DB0023E1B056B0693"}: "ab ef",
		{Start: "ab", End: "ab"}:                   "ab",
		{Start: "cd", End: "ab"}:                   "cd ab",
		{Start: "cd", End: "ef", MD5: "0"}:         whole,
		{Start: "ab", StartIndex: 2, End: "ef"}:    whole,
		{Start: "cd", End: "ef", EndIndex: -1}:     whole,
		{Start: "", StartIndex: 1 << 60, End: "f"}: whole,
	} {
		assert.Equal(t, want, Quote{Part: &part}.Excerpt(whole), part)
	}
	assert.Equal(t, whole, Quote{}.Excerpt(whole))
}

func FuzzExcerpt(f *testing.F) {
	f.Add("ab cd ab ef", "ab", "ef", 1, 0)
	f.Fuzz(func(t *testing.T, whole, start, end string, startIndex, endIndex int) {
		part := Quote{Part: &Part{Start: start, End: end, StartIndex: startIndex, EndIndex: endIndex}}.Excerpt(whole)
		require.Contains(t, whole, part)
		require.True(t, part == whole || strings.HasSuffix(part, end))
	})
}
