package wechat

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// No request is made here: the addresses are only parsed.
func TestTrustedAddresses(t *testing.T) {
	s, err := Service{URL: "http://gateway.test:8080/wx/", CDNURL: "https://cdn.test"}.resolve()
	require.NoError(t, err)
	for _, address := range []string{defaultURL, defaultCDNURL, "https://A.WeChat.com:443/x", "http://gateway.test:8080/y", " https://CDN.test:443"} {
		_, err := s.trusted(address)
		assert.NoError(t, err, address)
	}
	for _, address := range []string{
		"", "%", "http://a.qq.com", "https://a.qq.com:8443", "https://a.qq.com.other.test", "https://notqq.com", "https://a.qq.com@other.test",
		"https://other.test/a.qq.com", "http://gateway.test:8081", "http://cdn.test", "https://user@cdn.test", "file://cdn.test/a",
	} {
		_, err := s.trusted(address)
		assert.ErrorIs(t, err, ErrForeignHost, address)
	}
	assert.Equal(t, "http://gateway.test:8080/wx/ilink/bot/getupdates", endpoint(s.api, "getupdates", nil).String())
}

func TestBadSettingsAreNamed(t *testing.T) {
	for service, want := range map[Service]string{
		{URL: "gateway.test"}: "WeChat address", {CDNURL: "https://cdn.test?a=b"}: "CDN address",
		{ChannelVersion: "wxflow-1"}: "channel version", {RouteTag: "a\r\nb"}: "route tag",
	} {
		assert.ErrorContains(t, service.Validate(), want)
	}
	for creds, want := range map[Credentials]string{
		{}: "token", {Token: "a\nb"}: "token", {Token: "t", BaseURL: "https://other.test"}: ErrForeignHost.Error(),
	} {
		_, err := NewClient(Service{}, creds)
		assert.ErrorContains(t, err, want)
	}
}

func TestHowTheClientIntroducesItself(t *testing.T) {
	seen := make(chan string, 1)
	_, service := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprint(r.Header.Get("iLink-App-ClientVersion"), " ", r.Header.Get("SKRouteTag"), " ", r.Header.Get("Authorization"), " ", string(body))
		fmt.Fprint(w, "{}")
	})
	service.RouteTag, service.Version = "blue", "(devel)"
	client, err := NewClient(service, Credentials{Token: " t\r\n"})
	require.NoError(t, err)
	require.NoError(t, client.Announce(t.Context(), true))
	assert.Equal(t, `132105 blue Bearer t {"base_info":{"channel_version":"2.4.9/wxflow-devel","bot_agent":"wxflow/devel"}}`+"\n", <-seen)
}

func TestTypingAndPresenceShowOnThePhone(t *testing.T) {
	c := newChat(t)
	for _, on := range []bool{true, false} {
		require.NoError(t, c.Typing(t.Context(), c.phone.UserID(), c.phone.ContextToken(), on))
		assert.Equal(t, on, c.phone.Typing())
		require.NoError(t, c.Announce(t.Context(), on))
		assert.Equal(t, on, c.phone.Online())
	}
	c.phone.FailTyping(true)
	assert.Error(t, c.Typing(t.Context(), c.phone.UserID(), "", true))
	assert.Equal(t, 1, c.phone.TypingStarts())
}

func TestATypingTicketIsKeptUntilItIsRefused(t *testing.T) {
	script := [][2]string{
		{"getconfig", `{"typing_ticket":"a"}`}, {"sendtyping", `{}`}, {"sendtyping", `{"ret":-2}`}, {"getconfig", `{"ret":-1}`},
	}
	steps := make(chan [2]string, len(script))
	for _, step := range script {
		steps <- step
	}
	close(steps)
	client, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		step := <-steps
		assert.Equal(t, step[0], path.Base(r.URL.Path))
		fmt.Fprint(w, step[1])
	})
	assert.NoError(t, client.Typing(t.Context(), "u", "", true))
	assert.ErrorContains(t, client.Typing(t.Context(), "u", "", true), "code -2")
	assert.ErrorContains(t, client.Typing(t.Context(), "u", "", true), "code -1")
	assert.Equal(t, minTicketRetry, client.tickets["u"].life)
}

func TestIdleAccountsAreCheap(t *testing.T) {
	const accounts = 100
	sim, service := startSimulator(t)
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapInuse + stats.StackInuse)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var polls sync.WaitGroup
	defer polls.Wait()
	defer cancel()

	before := inUse()
	for i := range accounts {
		phone := sim.Phone(fmt.Sprint(i))
		client, err := NewClient(service, Credentials(phone.Bind()))
		require.NoError(t, err)
		polls.Go(func() { _, _ = client.Poll(ctx, "") })
		require.NoError(t, phone.WaitPolling(ctx))
	}
	each := (inUse() - before) / accounts
	t.Logf("%d KiB for each account, the simulator's side included", each>>10)
	assert.Less(t, each, int64(256<<10))
}
