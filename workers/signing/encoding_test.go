package signing

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func canonical(t *testing.T, args ...any) string {
	text, err := canonicalArgs(args)
	require.NoError(t, err)
	return text
}

func TestLaterVersionsReadTheSameArguments(t *testing.T) {
	type oldItem struct{ ID int64 }
	type old struct {
		Text  string `json:"text"`
		Items []oldItem
		ByID  map[int]oldItem
		At    time.Time
		Extra any
		local int
	}
	type newItem struct {
		Size float64
		ID   int64
	}
	type moved struct{ At time.Time }
	type later struct {
		moved
		Deadline time.Time
		Limits   struct{ List []string }
		Choice   *bool
		Renamed  string `json:"text"`
		Items    []newItem
		ByID     map[int]newItem
		Extra    any
	}
	sent := old{"hi \xff", []oldItem{{1 << 60}, {}}, map[int]oldItem{3: {4}}, time.Now().In(time.FixedZone("", 8*3600)), oldItem{}, 1}
	data, err := json.Marshal(sent)
	require.NoError(t, err)
	var received later
	require.NoError(t, json.Unmarshal(data, &received))
	require.Equal(t, canonical(t, &sent), canonical(t, received, "", newItem{}))
}

// Recorded histories and running workflows depend on these bytes.
func TestSignaturesStayAsReleased(t *testing.T) {
	h := header{}
	require.NoError(t, FixedKey("golden").stamp(h, request{kindActivity, "id", "Act", "run/Act/1", []any{note{"x"}, 0, 2}}))
	require.JSONEq(t, `{"version":1,"call":"run/Act/1","signature":"OL_dX_miVikjNGpqyJTPoWUrhECW14hMXbTaRjTRf5U"}`, string(h["wxflow-signed-activity"].GetData()))
}

func TestDifferencesThatLookEmptyAreSigned(t *testing.T) {
	type input struct {
		Approved *bool
		Choice   *note
		Seen     map[string]struct{}
		Texts    []string
		Number   int64
	}
	seen := map[string]bool{}
	for _, arg := range []input{
		{}, {Approved: new(false)}, {Approved: new(true)}, {Choice: &note{}},
		{Seen: map[string]struct{}{"a": {}}}, {Seen: map[string]struct{}{"b": {}}},
		{Texts: []string{""}}, {Texts: []string{"", ""}}, {Number: 1 << 60}, {Number: 1<<60 + 1},
	} {
		text := canonical(t, arg)
		require.False(t, seen[text], text)
		seen[text] = true
	}
	require.NotEqual(t, canonical(t, "a", ""), canonical(t, "", "a"))
}

func FuzzSeal(f *testing.F) {
	for _, seed := range []string{`{}`, `null`, `"}"`, `[1]`, `{"a":{}}`, `{"_value":1}`, `{"_signature":"","_value":1}`} {
		f.Add([]byte(seed))
	}
	key, from := FixedKey("fuzz"), origin{kindActivityResult, "id", "call"}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, ok := key.unseal(from, data)
		require.False(t, ok)

		want, err := json.Marshal(json.RawMessage(data))
		if err != nil {
			return
		}
		sealed, err := key.seal(from, json.RawMessage(data))
		require.NoError(t, err)
		require.True(t, json.Valid(sealed.Payload().GetData()))
		got, _ := key.unseal(from, sealed.Payload().GetData())
		require.Equal(t, want, got)
		for _, elsewhere := range []origin{{kindChildResult, "id", "call"}, {kindActivityResult, "idc", "all"}, {kindActivityResult, "id", "call2"}} {
			_, ok = key.unseal(elsewhere, sealed.Payload().GetData())
			require.False(t, ok)
		}
	})
}
