package workflows

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/wxflow/wxflow/activities"
	"github.com/wxflow/wxflow/activities/autoreply"
	"github.com/wxflow/wxflow/activities/ledger"
)

// paperDesk stands in for the ledger, since that reads the real clock and these tests skip time.
type paperDesk struct {
	env   *testsuite.TestWorkflowEnvironment
	began time.Time
	// found and closed are when lines came and bursts were closed; flushed, when the sender was called.
	found, closed, flushed []time.Duration
	waitsFrom              int
	reply                  autoreply.ReplyView
	deadline, endedAt      time.Duration
	verdict                ledger.SendState
}

func newPaperDesk() *paperDesk {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	d := &paperDesk{env: suite.NewTestWorkflowEnvironment(), deadline: 10 * time.Minute}
	d.began = d.env.Now()
	d.reply = autoreply.ReplyView{State: ledger.ReplyDrafted, Mode: ledger.Live, ConfirmFor: 15 * time.Second}
	d.env.SetTestTimeout(time.Minute)
	d.env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	d.env.RegisterActivity(d)
	return d
}

func (d *paperDesk) now() time.Duration { return d.env.Now().Sub(d.began) }

func (d *paperDesk) signalAt(when time.Duration, signal string, change func()) {
	d.env.RegisterDelayedCallback(func() { change(); d.env.SignalWorkflow(signal, Stir{}) }, when)
}

func (d *paperDesk) play(t *testing.T) (outcome ledger.ReplyOutcome) {
	d.env.ExecuteWorkflow(Reply, ReplyInput{ID: 1})
	require.NoError(t, d.env.GetWorkflowResult(&outcome))
	return outcome
}

func (d *paperDesk) LookAtContact(context.Context, string) (autoreply.ContactView, error) {
	waiting := d.found[d.waitsFrom:]
	view := autoreply.ContactView{Bound: d.now() < time.Hour, Lines: len(waiting), Quiet: 8 * time.Second, LongestBurst: 30 * time.Second}
	if len(waiting) > 0 {
		view.SinceFirst, view.SinceLast = d.now()-waiting[0], d.now()-waiting[len(waiting)-1]
	}
	return view, nil
}

func (d *paperDesk) BeginReply(context.Context, string) (activities.None, error) {
	d.closed, d.waitsFrom = append(d.closed, d.now()), len(d.found)
	return activities.None{}, nil
}

func (d *paperDesk) LookAtReply(context.Context, int64) (autoreply.ReplyView, error) {
	view := d.reply
	if view.Left = d.deadline - d.now(); view.Left < 0 {
		view.Obstacle = ledger.ReplyStale
	}
	return view, nil
}

func (d *paperDesk) AskOwner(context.Context, int64) (activities.Posted, error) {
	d.reply.State, d.deadline = ledger.ReplyAsking, d.now()+30*time.Minute
	return nil, nil
}

func (d *paperDesk) QueueReply(context.Context, int64) (activities.None, error) {
	d.reply.State, d.reply.Send = ledger.ReplySending, ledger.Queued
	return activities.None{}, nil
}

func (d *paperDesk) Flush(context.Context, ledger.Recipient) (bool, error) {
	d.flushed, d.reply.Send, d.reply.Attempted = append(d.flushed, d.now()), d.verdict, d.verdict != ledger.Held
	return false, nil
}

func (d *paperDesk) ReadChat(context.Context, string) (activities.None, error) {
	return activities.None{}, nil
}

func (d *paperDesk) EndReply(_ context.Context, e autoreply.Ending) (activities.Posted, error) {
	d.reply.State, d.reply.Outcome, d.endedAt = ledger.ReplyEnded, e.Outcome, d.now()
	return nil, nil
}

func wholeSeconds(times ...time.Duration) (whole []int) {
	for _, t := range times {
		whole = append(whole, int(t.Round(time.Second)/time.Second))
	}
	return whole
}

func TestABurstClosesAfterQuietOrAtItsLongest(t *testing.T) {
	for name, c := range map[string]struct{ lines, closes []int }{
		"three lines": {[]int{1, 4, 9}, []int{17}},
		"two bursts":  {[]int{1, 10}, []int{9, 18}},
		"never quiet": {[]int{1, 8, 15, 22, 29, 36}, []int{31, 44}},
	} {
		d := newPaperDesk()
		for _, at := range c.lines {
			d.signalAt(time.Duration(at)*time.Second, ChatSignal, func() { d.found = append(d.found, d.now()) })
		}
		d.signalAt(3*time.Second, ChatSignal, func() {}) // with no line, which must not put the end off
		d.signalAt(time.Hour, ChatSignal, func() {})
		d.env.ExecuteWorkflow(Contact, ContactInput{ID: "c"})
		require.NoError(t, d.env.GetWorkflowError(), name)
		assert.Equal(t, c.closes, wholeSeconds(d.closed...), name)
	}
}

func TestASeriousDraftWaitsForTheOwner(t *testing.T) {
	for outcome, c := range map[ledger.ReplyOutcome]struct {
		act         func(*paperDesk)
		ends, sends int
	}{
		ledger.ReplyStale: {func(d *paperDesk) { d.signalAt(time.Minute, DecisionSignal, func() {}) }, 1800, 0}, // a signal alone approves nothing
		ledger.ReplyConfirmed: {func(d *paperDesk) {
			d.signalAt(29*time.Minute, DecisionSignal, func() { d.reply.State = ledger.ReplyApproved })
		}, 1740, 1},
		ledger.ReplyDropped: {func(d *paperDesk) { d.env.RegisterDelayedCallback(d.env.CancelWorkflow, time.Minute) }, 60, 0},
	} {
		d := newPaperDesk()
		d.reply.Serious, d.reply.Limit, d.verdict = true, ledger.ReplyOffHours, ledger.Accepted
		c.act(d)
		assert.Equal(t, outcome, d.play(t))
		assert.Equal(t, []int{c.ends}, wholeSeconds(d.endedAt), outcome)
		assert.Len(t, d.flushed, c.sends, outcome)
	}
}

func TestAHeldReplyIsTriedUntilItIsStale(t *testing.T) {
	d := newPaperDesk()
	d.verdict, d.deadline = ledger.Held, 90*time.Second
	d.signalAt(10*time.Second, ChatSignal, func() {})
	assert.Equal(t, ledger.ReplyStale, d.play(t))
	assert.Equal(t, []int{0, 1, 3, 7, 15, 31, 61}, wholeSeconds(d.flushed[:7]...))
}

func TestAnAttemptIsNeverRepeatedAndWaitsForItsRow(t *testing.T) {
	for _, verdict := range []ledger.SendState{ledger.Unconfirmed, ledger.Unknown} {
		d := newPaperDesk()
		d.verdict = verdict
		d.signalAt(10*time.Second, ChatSignal, func() {})
		assert.Equal(t, ledger.ReplyAmbiguous, d.play(t))
		assert.Equal(t, []int{0, 15}, wholeSeconds(append(d.flushed, d.endedAt)...))
	}
}
