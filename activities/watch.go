package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/wxflow/wxflow/activities/agent"
	"github.com/wxflow/wxflow/activities/ledger"
)

// maxHappenings keeps one result far below Temporal's limit on a payload.
const maxHappenings = 10

// Watching asks what a turn's agent has done after the happening with this number.
type Watching struct {
	Turn  string `json:"turn"`
	After int    `json:"after,omitempty"`
	// Answered and Aborted are what the workflow has decided for the two endings that a person waits on.
	// Watch commits the one that comes true, so that they need not wait for Temporal as well.
	Answered Finishing `json:"answered,omitzero"`
	Aborted  Finishing `json:"aborted,omitzero"`
}

// Happening is one thing that the agent did: exactly one of the pointers is set.
type Happening struct {
	Seq      int       `json:"seq"`
	Question *Question `json:"question,omitempty"`
	Call     *Call     `json:"call,omitempty"`
	Notice   *Text     `json:"notice,omitempty"`
	Ending   *Ending   `json:"ending,omitempty"`
}

// Ending is how the agent's run ended.
type Ending struct {
	Outcome   agent.Outcome `json:"outcome"`
	Text      Text          `json:"text,omitzero"`
	Detail    string        `json:"detail,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
	// Finished says that Watch has finished the turn, with posts for those in Posted.
	Finished bool   `json:"finished,omitempty"`
	Posted   Posted `json:"posted,omitempty"`
}

// Watch waits for the agent. It first gives it the prompt, which does nothing if it has it,
// so that a worker that died during the hand-over leaves no gap.
func (b *Bridge) Watch(ctx context.Context, w Watching) ([]Happening, error) {
	ctx, stop := KeepAlive(ctx)
	defer stop()
	var turn ledger.Turn
	if err := b.Ledger.Read(func(tx *ledger.Tx) {
		turn, _ = tx.Turn(w.Turn)
		b.showTyping(tx, turn)
	}); err != nil {
		return nil, err
	}
	if turn.Stage != ledger.Handed { // an earlier attempt finished it, or the workflow was reset; its record has the outcome
		return []Happening{{Seq: w.After + 1, Ending: &Ending{Outcome: agent.Aborted}}}, nil
	}
	if turn.Stop != "" {
		_ = b.Agents.Abort(ctx, turn.Project, turn.Run()) // the grace timer deals with an agent that is deaf
	} else if w.After == 0 {
		if err := b.prompt(ctx, turn); errors.Is(err, agent.ErrBadPrompt) {
			return []Happening{{Seq: 1, Ending: &Ending{Outcome: agent.Refused, Detail: clip(err.Error())}}}, nil
		} else if err != nil {
			return nil, err
		}
	}
	events, err := b.Agents.Next(ctx, turn.Project, turn.Run(), w.After)
	if err != nil {
		return nil, err
	}
	var happenings []Happening
	if err := b.Ledger.Write(func(tx *ledger.Tx) {
		for _, event := range events[:min(len(events), maxHappenings)] {
			happenings = append(happenings, note(tx, turn.ID, event))
		}
		turn, _ = tx.Turn(turn.ID)
	}); err != nil {
		return nil, err
	}
	// What happened before the ending must be told before it, which only the workflow can do.
	if ending := happenings[0].Ending; ending != nil {
		if finishing := w.foreseen(*ending, turn.Stop); finishing.Turn != "" {
			ending.Finished = true
			ending.Posted, err = b.Finish(ctx, finishing)
		}
	}
	return happenings, err
}

func (w Watching) foreseen(ending Ending, stop ledger.StopReason) Finishing {
	switch {
	case ending.Outcome == agent.Success && ending.Text != Text{} && !ending.Truncated:
		w.Answered.Answer = ending.Text
		return w.Answered
	case ending.Outcome != agent.Success && stop == ledger.StopAsked:
		return w.Aborted
	}
	return Finishing{}
}

// note stores what is too long for history.
func note(tx *ledger.Tx, turn string, event agent.Event) Happening {
	happening := Happening{Seq: event.Seq}
	name := fmt.Sprint("event/", event.Seq)
	switch {
	case event.Question != nil:
		tx.AddQuestion(turn, *event.Question)
		keep(tx, turn, questionName(*event.Question), questionText(*event.Question))
		happening.Question = viewQuestion(turn, *event.Question)
	case event.Call != nil:
		happening.Call = &Call{ID: event.Call.ID, Tool: event.Call.Tool, Args: map[string]Text{}}
		for arg, value := range event.Call.Args {
			happening.Call.Args[arg] = keep(tx, turn, name+"/"+arg, value)
		}
	case event.Ending != nil:
		happening.Ending = &Ending{Outcome: event.Ending.Outcome, Detail: clip(event.Ending.Detail), Truncated: event.Ending.Truncated}
		if event.Ending.Outcome == agent.Success {
			happening.Ending.Text = keep(tx, turn, ledger.AnswerText, event.Ending.Text)
		}
	default:
		happening.Notice = new(keep(tx, turn, name, event.Notice))
	}
	return happening
}
