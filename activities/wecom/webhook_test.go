package wecom_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/wecom"
	"github.com/wxflow/wxflow/ops/wecomsim"
)

func simulator(t *testing.T) *wecomsim.Server {
	sim := wecomsim.Start()
	t.Cleanup(func() {
		sim.Close()
		assert.Empty(t, sim.Snapshot().Violations)
	})
	return sim
}

func webhook(t *testing.T, address string) *wecom.Webhook {
	hook, err := wecom.NewWebhook(address)
	require.NoError(t, err)
	return hook
}

func TestWebhookOutcomes(t *testing.T) {
	for _, c := range []struct {
		fault wecomsim.Fault
		want  wecom.Outcome
	}{
		{wecomsim.Fault{Deliver: true, Cut: true}, wecom.Unknown},
		{wecomsim.Fault{Deliver: true, Status: 502}, wecom.Unknown},
		{wecomsim.Fault{Deliver: true, Status: 307}, wecom.Unknown},
		{wecomsim.Fault{Deliver: true, Garble: true}, wecom.Unknown},
		{wecomsim.Fault{Code: -1}, wecom.Unknown},
		{wecomsim.Fault{Status: 429}, wecom.NotSent},
		{wecomsim.Fault{Status: 404}, wecom.Failed},
		{wecomsim.Fault{Code: 40058}, wecom.Failed},
	} {
		t.Run(fmt.Sprintf("%+v", c.fault), func(t *testing.T) {
			sim := simulator(t)
			sim.FailSend(c.fault)
			result := webhook(t, sim.WebhookURL()).Send(t.Context(), "alert")
			assert.Equal(t, c.want, result.Outcome)
			assert.NotContains(t, fmt.Sprintf("%v %#v", result.Err, result.Err), wecomsim.WebhookKey)
			assert.NotContains(t, result.Err.Error(), "from ip")
			assert.Equal(t, c.fault.Deliver, len(sim.Snapshot().Delivered) == 1)
			assert.Equal(t, 1, sim.Snapshot().Sends)
		})
	}
}

func TestWebhookLimits(t *testing.T) {
	sim := simulator(t)
	hook := webhook(t, " "+sim.WebhookURL()+"\r\n")
	longest := `"<信>\` + strings.Repeat("x", wecom.WebhookLimits.Bytes-7)
	for _, text := range []string{longest + "x", " ", "\xff"} {
		assert.Equal(t, wecom.Failed, hook.Send(t.Context(), text).Outcome)
	}
	for range wecom.WebhookLimits.PerMinute {
		require.Equal(t, wecom.Result{Outcome: wecom.Accepted}, hook.Send(t.Context(), longest))
	}
	assert.Equal(t, wecomsim.Delivery{Via: wecomsim.ViaWebhook, Text: longest}, sim.Snapshot().Delivered[0])
	result := hook.Send(t.Context(), "one too many")
	assert.Equal(t, wecom.NotSent, result.Outcome)
	assert.Equal(t, time.Minute, result.RetryAfter)
	sim.Advance(result.RetryAfter)
	assert.Equal(t, wecom.Accepted, hook.Send(t.Context(), "later").Outcome)
}

func TestWebhookKnowsWhetherTheRequestLeft(t *testing.T) {
	sim := simulator(t)
	hook := webhook(t, sim.WebhookURL())
	sim.FailSend(wecomsim.Fault{Deliver: true, Silent: true})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_ = sim.Wait(ctx, func(s wecomsim.Snapshot) bool { return s.Sends == 1 })
		cancel()
	}()
	assert.Equal(t, wecom.Unknown, hook.Send(ctx, "no answer comes").Outcome)
	assert.Equal(t, wecom.NotSent, hook.Send(ctx, "cancelled beforehand").Outcome)

	// The simulator speaks no TLS, so this connection is never established.
	result := webhook(t, strings.Replace(sim.WebhookURL(), "http:", "https:", 1)).Send(t.Context(), "unreachable")
	assert.Equal(t, wecom.NotSent, result.Outcome)
	assert.NotContains(t, result.Err.Error(), wecomsim.WebhookKey)

	result = webhook(t, sim.WebhookURL()+"0").Send(t.Context(), "wrong key")
	assert.Equal(t, wecom.Failed, result.Outcome)
	assert.ErrorContains(t, result.Err, "copy the address again")
}

func TestBadSettingsAreRefusedWithoutBeingShown(t *testing.T) {
	for _, address := range []string{"", "s3cret", "https://wecom.invalid/send", "http://wecom.invalid/send?key=s3cret", "https://%zz/?key=s3cret"} {
		_, err := wecom.NewWebhook(address)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	for _, config := range []wecom.RobotConfig{
		{BotID: "b", Secret: "s"}, {URL: "ws://wecom.invalid", BotID: "b", Secret: "s"}, {URL: "wss://wecom.invalid", BotID: "b", Secret: " "},
	} {
		_, err := wecom.NewRobot(config)
		assert.Error(t, err)
	}
}
