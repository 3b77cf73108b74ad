package simulator

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A file that holds "hello", with a key in each form.
const (
	hexKey     = "00112233445566778899aabbccddeeff"
	hexKey64   = "MDAxMTIyMzM0NDU1NjY3Nzg4OTlhYWJiY2NkZGVlZmY="
	rawKey64   = "ABEiM0RVZneImaq7zN3u/w=="
	helloMD5   = "5d41402abc4b2a76b9719d911017c592"
	helloBytes = "9d86c8612e085e93a235794a708af7a9"
)

// bot speaks the protocol by hand, so that it can make the mistakes that our client does not.
type bot struct {
	t       *testing.T
	server  *Server
	phone   *Phone
	headers http.Header
}

func newBot(t *testing.T) *bot {
	server, err := Start()
	require.NoError(t, err)
	t.Cleanup(server.Close)
	b := &bot{t: t, server: server, phone: server.Phone("alice")}
	b.bind()
	b.phone.Say("first")
	return b
}

func (b *bot) bind() {
	b.headers = http.Header{
		"iLink-App-Id": {"bot"}, "iLink-App-ClientVersion": {"132105"}, "Content-Type": {"application/json"},
		"AuthorizationType": {"ilink_bot_token"}, "X-WECHAT-UIN": {"MzA1NDE5ODk2"}, "Authorization": {"Bearer " + b.phone.Bind().Token},
	}
}

func (b *bot) request(method, address string, headers http.Header, body []byte) (http.Header, string) {
	req, err := http.NewRequestWithContext(b.t.Context(), method, address, bytes.NewReader(body))
	require.NoError(b.t, err)
	req.Header, req.Close = headers, true
	resp, err := http.DefaultClient.Do(req)
	require.NoError(b.t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	require.NoError(b.t, err)
	return resp.Header, string(answer)
}

// call takes the body's fields, with USER for the user's id, and pairs of texts to replace in it.
func (b *bot) call(name, fields string, replace ...string) string {
	body := strings.NewReplacer(replace...).Replace(`{"base_info":{"channel_version":"2.4.9"},` + fields + `}`)
	_, answer := b.request(http.MethodPost, b.server.URL()+"/ilink/bot/"+name, b.headers, []byte(strings.ReplaceAll(body, "USER", b.phone.UserID())))
	return answer
}

func (b *bot) send(item string, replace ...string) string {
	return b.call("sendmessage", `"msg":{"from_user_id":"","to_user_id":"USER","client_id":"c","message_type":2,"message_state":2,
		"context_token":"made-up","item_list":[`+item+`]}`, replace...)
}

func (b *bot) say(text string) string {
	return b.send(`{"type":1,"text_item":{"text":"` + text + `"}}`)
}

func (b *bot) field(answer, name string) (value string) {
	var fields map[string]json.RawMessage
	require.NoError(b.t, json.Unmarshal([]byte(answer), &fields))
	if raw, ok := fields[name]; ok {
		require.NoError(b.t, json.Unmarshal(raw, &value))
	}
	return value
}

func (b *bot) poll(cursor string) string {
	return b.call("getupdates", `"get_updates_buf":"`+cursor+`"`)
}

// upload returns the upload parameter and the CDN's reference.
func (b *bot) upload(method string, replace ...string) (param, reference string) {
	b.server.SetQuirks(Quirks{UploadParamOnly: true})
	param = b.field(b.call("getuploadurl", `"filekey":"`+strings.Repeat("f", 32)+`","media_type":3,"to_user_id":"USER","rawsize":5,
		"rawfilemd5":"`+helloMD5+`","filesize":16,"no_need_thumb":true,"aeskey":"`+hexKey+`"`, replace...), "upload_param")
	if param == "" {
		return "", ""
	}
	sealed, _ := hex.DecodeString(helloBytes)
	address := b.server.CDNURL() + "/upload?filekey=" + strings.Repeat("f", 32) + "&encrypted_query_param=" + url.QueryEscape(param)
	headers, _ := b.request(method, address, http.Header{"Content-Type": {"application/octet-stream"}}, sealed)
	return param, headers.Get("x-encrypted-param")
}

// violates checks that mistake adds one violation, which names want, and shows nothing.
func (b *bot) violates(want string, mistake func()) {
	b.t.Helper()
	violations, bubbles := len(b.server.Violations()), len(b.phone.Bubbles())
	mistake()
	require.Len(b.t, b.server.Violations(), violations+1, want)
	assert.Contains(b.t, b.server.Violations()[violations], want)
	assert.Len(b.t, b.phone.Bubbles(), bubbles)
}

func TestMistakesInASendAreViolations(t *testing.T) {
	b := newBot(t)
	const text = `{"type":1,"text_item":{"text":"hi"}}`
	oldToken, oldCursor := b.phone.ContextToken(), b.field(b.poll(""), "get_updates_buf")
	b.bind()
	assert.Equal(t, prepareFailed, b.send(text), "a new bot cannot send before the user writes")
	b.phone.Say("again")
	assert.Contains(t, b.send(text), "message_id")

	for want, replace := range map[string][]string{
		"channel_version": {"2.4.9", "0.1.0"}, "not the bot's user": {"USER", "bob@im.wechat"}, "another bot": {"made-up", oldToken},
		"client_id": {`"c"`, `""`}, "message_state": {`state":2`, `state":1`}, "exactly one item": {text, text + "," + text},
		"blank": {`"hi"`, `" "`}, "16 KiB": {`"hi"`, `"` + strings.Repeat("好", 5462) + `"`}, "UTF-8": {`"hi"`, "\"\xff\""},
		"does not fit": {`"type":1`, `"type":4`}, "voice_item": {"text_item", "voice_item"},
	} {
		b.violates(want, func() { b.send(text, replace...) })
	}
	b.violates("another bot", func() { b.poll(oldCursor) })
	good := b.headers
	for name := range good {
		b.headers = maps.Clone(good)
		delete(b.headers, name)
		b.violates("sendmessage", func() { b.send(text) })
	}
}

func TestMistakesInMediaAreViolations(t *testing.T) {
	b := newBot(t)
	param, reference := b.upload(http.MethodPost)
	file := `{"type":4,"file_item":{"media":{"encrypt_query_param":"` + reference + `","aes_key":"` + hexKey64 + `","encrypt_type":1},"file_name":"a","len":"5"}}`
	b.send(file)
	require.Empty(t, b.server.Violations())
	assert.Equal(t, "hello", string(b.phone.Bubbles()[0].Data))

	for want, replace := range map[string][]string{
		"aes_key": {hexKey64, rawKey64}, "not a reference": {reference, param}, "the size": {`"5"`, `"16"`}, "cannot unmarshal": {`"5"`, `5`},
		"unknown field": {`"len"`, `"md5":"","len"`}, "media_type": {`"type":4,"file_item"`, `"type":5,"video_item"`, `"file_name":"a","len":"5"`, `"video_size":16`},
	} {
		b.violates(want, func() { b.send(file, replace...) })
	}
	for want, replace := range map[string][]string{
		"filesize": {`:16`, `:5`}, "rawfilemd5": {helloMD5, hexKey}, "PKCS#7": {hexKey, helloMD5}, "aeskey": {hexKey, hexKey64}, "media_type": {`:3`, `:4`},
	} {
		b.violates(want, func() { b.upload(http.MethodPost, replace...) })
	}
	b.violates("PUT", func() { b.upload(http.MethodPut) })
}

func TestAnOlderCursorBringsMessagesBackUnlessForgetful(t *testing.T) {
	b := newBot(t)
	b.server.SetQuirks(Quirks{Hold: time.Millisecond})
	cursor := b.field(b.poll(""), "get_updates_buf")
	assert.NotContains(t, b.poll(cursor), "first")
	assert.Contains(t, b.poll(""), "first")
	b.server.SetForgetful(true)
	b.phone.Say("second")
	assert.Contains(t, b.poll(cursor), "second")
	assert.Contains(t, b.poll(""), `"msgs":[]`)
}

func TestARepeatOrAStrangerRenewsNoAllowance(t *testing.T) {
	b := newBot(t)
	b.phone.SetAllowance(1)
	id := b.phone.Say("once")
	assert.Contains(t, b.say("a"), "message_id")
	b.phone.Send(Message{Text: "once", ID: id}, Message{Text: "x", From: "bob@im.wechat"}, Message{Text: "x", Group: "g"})
	assert.Equal(t, prepareFailed, b.say("b"))
}

func TestEventsComeAtTheirMoments(t *testing.T) {
	b := newBot(t)
	type moment struct {
		Event
		bubbles int
	}
	moments := make(chan moment, 4)
	b.server.OnEvent(func(e Event) { moments <- moment{e, len(e.Phone.Bubbles())} })
	b.poll("")
	b.say("hi")
	for _, want := range []moment{
		{Event{Polled, b.phone, "first"}, 0}, {Event{SendRead, b.phone, "hi"}, 0}, {Event{Shown, b.phone, "hi"}, 1}, {Event{Answered, b.phone, "hi"}, 1},
	} {
		assert.True(t, want == <-moments, want.Kind)
	}
}

func TestWaitLeavesOtherBubblesUnread(t *testing.T) {
	b := newBot(t)
	b.phone.FailSends(AcceptedLate)
	b.say("late")
	b.say("a")
	go b.phone.ShowLate()
	late, err := b.phone.Wait(t.Context(), func(bubble Bubble) bool { return bubble.Text == "late" })
	require.NoError(t, err)
	next, err := b.phone.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Bubble{next, late}, b.phone.Bubbles())

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = b.phone.Next(ended)
	assert.ErrorIs(t, err, context.Canceled)
	b.server.Close()
	assert.ErrorIs(t, b.phone.WaitTyping(t.Context(), true), errClosed)
}

func TestOfflineRefusesConnectionsAndLosesNothing(t *testing.T) {
	b := newBot(t)
	b.server.GoOffline()
	_, err := http.Get(b.server.URL())
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	b.phone.Say("meanwhile")
	require.NoError(t, b.server.GoOnline())
	assert.Contains(t, b.poll(""), "meanwhile")
}
