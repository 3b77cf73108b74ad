package outbox

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/wechat"
)

// Flush sends a recipient's queued bubbles in order, and says whether it stopped because the channel is out of reach.
// It is safe to call at any time and any number of times, since the ledger alone says what may go.
// When ctx ends it still waits for the request in flight, whose outcome would otherwise be unknown.
func (o *Outbox) Flush(ctx context.Context, to ledger.Recipient) (stalled bool, err error) {
	return o.asSender(ctx, to, func(channel Channel) (bool, error) {
		if _, justTried := o.stalls.LoadAndDelete(to); justTried {
			return true, nil
		}
		return o.drain(ctx, channel, to)
	})
}

// HeadStart begins the work of a Flush that is on its way, so that people need not wait for Temporal to schedule it.
// That Flush reports the outcome, and makes no second attempt on a channel that this found out of reach.
func (o *Outbox) HeadStart(ctx context.Context, to ledger.Recipient) {
	_, _ = o.asSender(ctx, to, func(channel Channel) (bool, error) {
		o.stalls.Delete(to)
		stalled, err := o.drain(ctx, channel, to)
		if stalled && err == nil {
			o.stalls.Store(to, true)
		}
		return stalled, err
	})
}

func (o *Outbox) asSender(ctx context.Context, to ledger.Recipient, work func(Channel) (bool, error)) (stalled bool, err error) {
	channel, known := o.options.Channels[to.Channel]
	if !known {
		return false, fmt.Errorf("there is no channel %q", to.Channel)
	}
	release, err := o.claim(ctx, to)
	if err != nil {
		return false, err
	}
	defer release()
	return work(channel)
}

func (o *Outbox) drain(ctx context.Context, channel Channel, to ledger.Recipient) (stalled bool, err error) {
	for ctx.Err() == nil {
		changed := o.options.Ledger.Changed()
		var abandoned, queue []ledger.Send
		var window Window
		if err := o.options.Ledger.Read(func(tx *ledger.Tx) {
			abandoned, queue = tx.SendsTo(to, ledger.SendStarted), tx.SendsTo(to, ledger.Queued)
			if len(queue) > 0 {
				window = channel.Window(tx, to.Address)
			}
		}); err != nil {
			return false, err
		}

		var verdict Verdict
		if len(abandoned) > 0 { // we hold the claim, so whoever started these is gone
			err = o.record(channel, abandoned, window, Verdict{State: ledger.Unknown, Detail: "the worker stopped while sending"})
		} else if len(queue) == 0 {
			return false, nil
		} else if next := plan(queue, window, channel.Form()); next.aside.State != "" {
			err = o.options.Ledger.Write(func(tx *ledger.Tx) { keepBack(tx, next.bubbles, next.aside) })
		} else if wait := time.Until(window.NotBefore); wait > 0 {
			pause(ctx, wait, changed) // a new message from the recipient ends the gap
		} else {
			verdict, err = o.send(ctx, channel, next, window)
		}
		if err != nil || verdict.State == ledger.Queued {
			return true, err
		}
	}
	return true, ctx.Err()
}

// send is the only place from which a request leaves.
func (o *Outbox) send(ctx context.Context, channel Channel, next step, window Window) (Verdict, error) {
	bubble := next.bubbles[0]
	bubble.Text = join(next.bubbles)
	if next.asFile {
		file, err := o.keepFile(fmt.Sprint("backlog/", bubble.ID), o.options.Phrases().BacklogFile, strings.NewReader(bubble.Text))
		if err != nil {
			return Verdict{}, err
		}
		bubble.Text, bubble.File = "", file
	}

	request, verdict := channel.Prepare(ctx, bubble)
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}
	if request != nil {
		clientID, claimed := wechat.NewClientID(), false
		if err := o.options.Ledger.Write(func(tx *ledger.Tx) { claimed = tx.StartSend(next.bubbles, clientID) }); err != nil || !claimed {
			return Verdict{}, err
		}
		verdict = request(context.WithoutCancel(ctx), clientID)
	}
	return verdict, o.record(channel, next.bubbles, window, verdict)
}

// claim makes the caller the only sender for a recipient.
func (o *Outbox) claim(ctx context.Context, to ledger.Recipient) (release func(), err error) {
	for {
		o.mu.Lock()
		other, mine := o.senders[to], make(chan struct{})
		if other == nil {
			o.senders[to] = mine
		}
		o.mu.Unlock()
		if other == nil {
			return func() {
				o.mu.Lock()
				defer o.mu.Unlock()
				delete(o.senders, to)
				close(mine)
			}, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func pause(ctx context.Context, wait time.Duration, until <-chan struct{}) {
	select {
	case <-time.After(wait):
	case <-until:
	case <-ctx.Done():
	}
}
