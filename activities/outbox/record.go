package outbox

import (
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/wxflow/wxflow/activities/ledger"
)

// maxRefusals is how many reply windows may refuse a bubble before it is given up.
const maxRefusals = 5

// record commits the verdict on the bubbles of one request. The window is as it was before the request.
func (o *Outbox) record(channel Channel, bubbles []ledger.Send, window Window, verdict Verdict) error {
	head := bubbles[0]
	err := o.options.Ledger.Write(func(tx *ledger.Tx) {
		switch verdict.State {
		case ledger.Queued: // all that waits behind them is out of reach too
			keepBack(tx, slices.Concat(bubbles, tx.SendsTo(head.Recipient, ledger.Queued)), verdict)
		case ledger.Held:
			hold(tx, channel, bubbles, window, verdict)
		case ledger.Failed:
			keepBack(tx, bubbles, verdict)
		default:
			for _, bubble := range bubbles {
				tx.MayHaveArrived(bubble.ID, verdict.State, verdict.Detail, verdict.MessageID)
			}
			if verdict.State == ledger.Unknown {
				o.raiseDoubt(tx, bubbles)
			}
		}
	})

	level := zerolog.WarnLevel
	if verdict.State == ledger.Accepted {
		level = zerolog.DebugLevel
	}
	o.options.Log.WithLevel(level).Int64("send", head.ID).Str("channel", head.Channel).
		Str("state", string(verdict.State)).Str("detail", verdict.Detail).Err(err).Msg("send ended")
	if o.options.OnVerdict != nil {
		o.options.OnVerdict(head.Channel, verdict.State, time.Since(head.CreatedAt))
	}
	return err
}

// keepBack records a verdict on bubbles that certainly did not arrive.
func keepBack(tx *ledger.Tx, bubbles []ledger.Send, verdict Verdict) {
	for _, bubble := range bubbles {
		switch {
		case verdict.State == ledger.Held && isOptional(bubble):
			tx.DidNotArrive(bubble, ledger.Failed, "dropped: "+verdict.Detail)
		case verdict.State == ledger.Held && bubble.Refusals >= maxRefusals:
			tx.DidNotArrive(bubble, ledger.Failed, "refused again and again: "+verdict.Detail)
		default:
			tx.DidNotArrive(bubble, verdict.State, verdict.Detail)
		}
	}
}

func hold(tx *ledger.Tx, channel Channel, bubbles []ledger.Send, window Window, verdict Verdict) {
	head, small := bubbles[0], channel.Form().small()
	if verdict.Refused {
		// WeChat gives one code for every refusal. With room left by our own count, the size is the likely cause.
		if window.left() > 0 && head.File == "" && !head.Small && small.Chars > 0 && !small.fits(join(bubbles)) {
			for _, bubble := range bubbles {
				tx.CutSmaller(bubble, small.cut(bubble.Text))
			}
			return
		}
		for i := range bubbles {
			bubbles[i].Refusals++
		}
	}
	keepBack(tx, bubbles, verdict)

	switch {
	case verdict.Refused && isBacklog(head):
		// An old bubble that is refused for its own sake must not starve every new answer.
		keepBack(tx, leading(tx.SendsTo(head.Recipient, ledger.Queued), isBacklog), verdict)
	case !channel.Window(tx, head.Address).HeardAt.Equal(window.HeardAt):
		tx.Release(head.Recipient) // they wrote while the request was under way
	default:
		channel.Shut(tx, head.Address, verdict.Detail)
	}
}

// raiseDoubt queues one notice for the latest awaited message of a request, however many of that one's bubbles are unknown.
// The notice itself is not awaited, so it never causes another.
func (o *Outbox) raiseDoubt(tx *ledger.Tx, bubbles []ledger.Send) {
	for _, bubble := range slices.Backward(bubbles) {
		if bubble.Kind.Awaited() {
			tx.Enqueue([]ledger.Send{{
				Key: "doubt/" + bubble.Key + "/" + bubble.Address, Recipient: bubble.Recipient, Project: bubble.Project,
				Kind: ledger.KindNotice, Text: o.options.Phrases().MayBeMissing,
			}})
			return
		}
	}
}
