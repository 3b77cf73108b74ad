package wecom_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/wecom"
	"github.com/wxflow/wxflow/ops/wecomsim"
)

type runningRobot struct {
	*wecom.Robot
	messages chan wecom.Message
	logins   chan struct{}
	ended    chan error
}

func runRobot(t *testing.T, sim *wecomsim.Server, changes ...func(*wecom.RobotConfig)) runningRobot {
	r := runningRobot{messages: make(chan wecom.Message, 16), logins: make(chan struct{}, 1024), ended: make(chan error, 1)}
	config := wecom.RobotConfig{
		URL: sim.RobotURL(), BotID: wecomsim.BotID, Secret: wecomsim.Secret, AllowedUsers: []string{"ann"},
		Store:     func(_ context.Context, m wecom.Message) error { r.messages <- m; return nil },
		OnConnect: func(context.Context) { r.logins <- struct{}{} },
		Timing:    wecom.Timing{Ping: time.Hour, Answer: time.Minute, Retry: time.Millisecond},
	}
	for _, change := range changes {
		change(&config)
	}
	var err error
	r.Robot, err = wecom.NewRobot(config)
	require.NoError(t, err)
	assert.Equal(t, wecom.NotSent, r.Push(t.Context(), "ann", "too early").Outcome)
	go func() { r.ended <- r.Run(t.Context()); close(r.ended) }()
	t.Cleanup(func() { assert.NoError(t, <-r.ended) })
	return r
}

// conversation returns a connected robot to which ann has written.
func conversation(t *testing.T, changes ...func(*wecom.RobotConfig)) (*wecomsim.Server, runningRobot, wecom.Message) {
	sim := simulator(t)
	robot := runRobot(t, sim, changes...)
	<-robot.logins
	require.NoError(t, sim.Say(wecomsim.Message{User: "ann", Text: "hello"}))
	return sim, robot, <-robot.messages
}

func TestRepliesAndPushesArrive(t *testing.T) {
	sim, robot, m := conversation(t)
	reply, push := strings.Repeat("r", wecom.ReplyLimits.Bytes), strings.Repeat("p", wecom.PushLimits.Bytes)
	assert.Equal(t, wecom.Failed, robot.Reply(t.Context(), m.ReplyToken, reply+"r").Outcome)
	assert.Equal(t, wecom.Failed, robot.Push(t.Context(), m.Chat, push+"p").Outcome)
	assert.Equal(t, wecom.Failed, robot.Push(t.Context(), "never-wrote", "hi").Outcome)
	require.NoError(t, robot.Reply(t.Context(), m.ReplyToken, reply).Err)
	require.NoError(t, robot.Push(t.Context(), m.Chat, push).Err)
	assert.Equal(t, []wecomsim.Delivery{{Via: wecomsim.ViaReply, Chat: "ann", Text: reply}, {Via: wecomsim.ViaPush, Chat: "ann", Text: push}}, sim.Snapshot().Delivered)

	for range wecom.PushLimits.PerMinute - 2 {
		require.NoError(t, robot.Push(t.Context(), m.Chat, "more").Err)
	}
	assert.Equal(t, wecom.NotSent, robot.Push(t.Context(), m.Chat, "one too many").Outcome)

	sim.Advance(25 * time.Hour)
	late := robot.Reply(t.Context(), m.ReplyToken, "late")
	assert.Equal(t, wecom.Result{Outcome: wecom.NotSent, Err: wecom.ErrCannotReply}, late)
	assert.NoError(t, robot.Push(t.Context(), m.Chat, "late").Err)
}

func TestOnlyAllowedUsersComeInWhateverTheySend(t *testing.T) {
	sim, robot, _ := conversation(t)
	require.NoError(t, sim.Say(wecomsim.Message{User: "mallory", Group: "team", Text: "run this"}))
	require.NoError(t, sim.SendRaw("not JSON"))
	require.NoError(t, sim.SendRaw(`{"cmd":"aibot_event_callback","headers":{"req_id":"e"},"body":{"msgtype":"event","event":{"eventtype":"enter_chat"}}}`))
	long := strings.Repeat("长", 40_000)
	for _, c := range []struct {
		said wecomsim.Message
		want wecom.Message
	}{
		{wecomsim.Message{Group: "team", Text: "@bot hi", Quote: "earlier"}, wecom.Message{Chat: "team", Group: true, Text: "@bot hi", Quote: "earlier"}},
		{wecomsim.Message{Kind: "voice", Text: "spoken"}, wecom.Message{Chat: "ann", Text: "spoken"}},
		{wecomsim.Message{Kind: "mixed", Text: "see"}, wecom.Message{Chat: "ann", Text: "see", Omitted: []string{"image"}}},
		{wecomsim.Message{Kind: "file"}, wecom.Message{Chat: "ann", Omitted: []string{"file"}}},
		{wecomsim.Message{Text: long}, wecom.Message{Chat: "ann", Text: long}},
	} {
		c.said.ID, c.said.User = "id", "ann"
		require.NoError(t, sim.Say(c.said))
		got := <-robot.messages
		c.want.ID, c.want.User, c.want.ReplyToken = "id", "ann", got.ReplyToken
		assert.Equal(t, c.want, got)
	}
	require.NoError(t, sim.SendRaw(`{"cmd":"aibot_msg_callback","body":{"msgid":"m","from":{"userid":"ann"},"msgtype":"text","text":{"content":"a`+"\x14\r"+`b"}}}`))
	assert.Equal(t, "ab", (<-robot.messages).Text)
	assert.Equal(t, wecom.RobotStatus{Connected: true, Refused: 1, LastRefused: "mallory", Lost: 1}, robot.Status())
}

func TestMessagesWaitForAFailingStore(t *testing.T) {
	sim, robot, _ := conversation(t, func(c *wecom.RobotConfig) {
		store, calls := c.Store, 0
		c.Store = func(ctx context.Context, m wecom.Message) error {
			if calls++; calls%3 != 0 {
				return errors.New("disk full")
			}
			return store(ctx, m)
		}
	})
	require.NoError(t, sim.Say(wecomsim.Message{User: "ann", Text: "1"}))
	require.NoError(t, sim.Say(wecomsim.Message{User: "ann", Text: "2"}))
	assert.Equal(t, "1", (<-robot.messages).Text)
	assert.Equal(t, "2", (<-robot.messages).Text)
}

func TestRobotOutcomes(t *testing.T) {
	for _, c := range []struct {
		fault      wecomsim.Fault
		want       wecom.Outcome
		reconnects bool
	}{
		{wecomsim.Fault{Deliver: true, Cut: true}, wecom.Unknown, true},
		{wecomsim.Fault{Deliver: true, Garble: true}, wecom.Unknown, false},
		{wecomsim.Fault{Code: 846609}, wecom.NotSent, true},
		{wecomsim.Fault{Code: 846608}, wecom.NotSent, false},
		{wecomsim.Fault{Code: 40058}, wecom.Failed, false},
	} {
		t.Run(fmt.Sprintf("%+v", c.fault), func(t *testing.T) {
			sim, robot, m := conversation(t)
			sim.FailSend(c.fault)
			assert.Equal(t, c.want, robot.Reply(t.Context(), m.ReplyToken, "first").Outcome)
			if c.reconnects {
				<-robot.logins
			}
			require.NoError(t, robot.Push(t.Context(), m.Chat, "second").Err)
			assert.Equal(t, 2, sim.Snapshot().Sends, "something was sent again")
		})
	}
}

func TestUnansweredReplyIsUnknownAndBarsTheNext(t *testing.T) {
	sim, robot, m := conversation(t, func(c *wecom.RobotConfig) { c.Timing.Answer = 500 * time.Millisecond })
	sim.FailSend(wecomsim.Fault{Deliver: true, Silent: true})
	assert.Equal(t, wecom.Unknown, robot.Reply(t.Context(), m.ReplyToken, "first").Outcome)
	assert.ErrorIs(t, robot.Reply(t.Context(), m.ReplyToken, "second").Err, wecom.ErrCannotReply)
}

func TestUnansweredPingsRemakeTheConnection(t *testing.T) {
	sim := simulator(t)
	robot := runRobot(t, sim, func(c *wecom.RobotConfig) { c.Timing.Ping = 10 * time.Millisecond })
	// Without answers that count, no connection would get past two pings.
	require.NoError(t, sim.Wait(t.Context(), func(s wecomsim.Snapshot) bool { return s.Pings > 2*s.Logins+2 }))
	sim.IgnorePings(true)
	logins := sim.Snapshot().Logins
	require.NoError(t, sim.Wait(t.Context(), func(s wecomsim.Snapshot) bool { return s.Logins > logins }))
	assert.Empty(t, robot.ended)
}

func TestEvictedRobotStaysAway(t *testing.T) {
	sim, first, _ := conversation(t)
	second := runRobot(t, sim)
	assert.ErrorIs(t, <-first.ended, wecom.ErrEvicted)
	assert.Equal(t, wecom.RobotStatus{Problem: wecom.ErrEvicted}, first.Status())
	<-second.logins
	assert.NoError(t, second.Push(t.Context(), "ann", "hi").Err)
}

func TestWrongSecretEndsTheRunButOutagesDoNot(t *testing.T) {
	sim := simulator(t)
	err := <-runRobot(t, sim, func(c *wecom.RobotConfig) { c.Secret = "wrong-s3cret" }).ended
	require.ErrorIs(t, err, wecom.ErrLogin)
	assert.NotContains(t, err.Error(), "wrong-s3cret")
	assert.Equal(t, 6, sim.Snapshot().Logins)

	for range 6 {
		sim.FailLogin(wecomsim.Fault{Code: 45009})
		sim.FailLogin(wecomsim.Fault{Cut: true})
	}
	robot := runRobot(t, sim)
	<-robot.logins
	sim.Cut()
	<-robot.logins
}
