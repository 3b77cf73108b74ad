package activities

import (
	"context"
	"slices"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
)

// maxIncoming bounds one look, and so the number of messages that can make one turn.
const maxIncoming = 100

// View is all that a project decides by, at one moment.
type View struct {
	Project  ledger.Project `json:"project"`
	Enabled  bool           `json:"enabled,omitempty"`
	Deleted  bool           `json:"deleted,omitempty"`
	Paused   bool           `json:"paused,omitempty"`
	WhenBusy WhenBusy       `json:"whenBusy,omitempty"`
	Settings Settings       `json:"settings"`
	// Running holds two turns only when an extension starts one beside another.
	Running []TurnView `json:"running,omitempty"`
	Waiting []TurnView `json:"waiting,omitempty"`
	// Messages are the oldest that are pending.
	Messages []Incoming `json:"messages,omitempty"`
}

// TurnView is an unfinished turn.
type TurnView struct {
	ID     string            `json:"id"`
	Origin ledger.Origin     `json:"origin"`
	Title  string            `json:"title,omitempty"`
	Stop   ledger.StopReason `json:"stop,omitempty"`
	Age    time.Duration     `json:"age,omitempty"`
	// Question waits for an answer. Answered names one whose answer the turn has yet to take up.
	Question *Question `json:"question,omitempty"`
	Answered string    `json:"answered,omitempty"`
}

// Incoming is a pending message.
type Incoming struct {
	ID     string        `json:"id"`
	Origin ledger.Origin `json:"origin"`
	// Stranger says that the sender is not the account's owner.
	Stranger bool `json:"stranger,omitempty"`
	// TurnID is the id of the turn that it would start.
	TurnID string `json:"turnId"`
	// Text is the beginning of what was typed or spoken.
	Text    string `json:"text,omitempty"`
	Clipped bool   `json:"clipped,omitempty"`
	// Spoken says that it is a voice message, and Mute that WeChat gave no transcript of it.
	Spoken bool `json:"spoken,omitempty"`
	Mute   bool `json:"mute,omitempty"`
	Media  bool `json:"media,omitempty"`

	Event   ledger.Event   `json:"event,omitempty"`
	Detail  string         `json:"detail,omitempty"`
	Request ledger.Request `json:"request,omitzero"`
	Burst   string         `json:"burst,omitempty"`
	Age     time.Duration  `json:"age,omitempty"`
	// Before is set when it is too old to run.
	Before time.Time `json:"before,omitzero"`
	// SteeredInto is the turn that may already have taken it.
	SteeredInto string `json:"steeredInto,omitempty"`
	// Asked says that its sender may have seen the open question; Crossed, that they may well mean another one.
	Asked   bool `json:"asked,omitempty"`
	Crossed bool `json:"crossed,omitempty"`
}

// Look reads a project's state.
func (b *Bridge) Look(_ context.Context, project string) (view View, err error) {
	err = b.Ledger.Read(func(tx *ledger.Tx) {
		roster := b.Roster() // a reload changes it within the commit that stores its events
		configured, exists := roster.Projects[project]
		view = View{Enabled: configured.Enabled, Deleted: !exists, Paused: roster.Paused, WhenBusy: configured.WhenBusy, Settings: roster.Settings}
		view.Project = tx.Project(project)
		for _, turn := range tx.Unfinished(project) {
			if turn.Running() {
				view.Running = append(view.Running, viewTurn(tx, turn))
			} else {
				view.Waiting = append(view.Waiting, TurnView{ID: turn.ID, Origin: turn.Origin, Title: turn.Job.Title})
			}
		}
		asking, open := view.Asking()
		for _, message := range tx.Pending(project, roster.Paused, maxIncoming) {
			incoming := viewMessage(message, tx.Now)
			if open {
				incoming.Asked, incoming.Crossed = hasSeen(tx, message, asking)
			}
			view.Messages = append(view.Messages, incoming)
		}
	})
	return view, err
}

// Asking finds the turn that waits for an answer.
func (v View) Asking() (TurnView, bool) {
	for _, turn := range v.Running {
		if turn.Question != nil {
			return turn, true
		}
	}
	return TurnView{}, false
}

func viewTurn(tx *ledger.Tx, turn ledger.Turn) TurnView {
	view := TurnView{ID: turn.ID, Origin: turn.Origin, Title: turn.Job.Title, Stop: turn.Stop, Age: tx.Now.Sub(turn.StartedAt)}
	if question, open := tx.OpenQuestion(turn.ID); open && question.Answer != nil {
		view.Answered = question.Dialog.ID
	} else if question, awaited := tx.Awaited(turn); awaited {
		view.Question = viewQuestion(turn.ID, question.Dialog)
	}
	return view
}

func viewMessage(m ledger.Message, now time.Time) Incoming {
	words := m.Words()
	return Incoming{
		ID: m.ID, Origin: m.Origin, Stranger: m.Stranger, TurnID: m.TurnID(), Text: clip(words), Clipped: len(words) > maxInline,
		Spoken: len(m.Voices) > 0, Mute: slices.Contains(m.Voices, ""), Media: len(m.Media) > 0,
		Event: m.Event, Detail: m.Detail, Request: m.Request, Burst: m.Burst, Age: max(now.Sub(m.StoredAt), 0),
		Before: m.Before, SteeredInto: m.Turn,
	}
}

func hasSeen(tx *ledger.Tx, m ledger.Message, asking TurnView) (asked, crossed bool) {
	question := asking.Question.ID
	if m.Origin.Source == ledger.FromCLI {
		return m.Request.Answers == question, tx.CallerIsBehind(asking.ID)
	}
	asked = tx.WasAsked(m.Origin.User, question, m.Seq)
	return asked, asked && tx.LastAsked(m.Origin.User, m.Seq) != question
}

// Inspection is what /status adds to a View.
type Inspection struct {
	// Up says that an agent runs, and Answering that it gave the figures below.
	Up        bool `json:"up,omitempty"`
	Answering bool `json:"answering,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`

	Model          string  `json:"model,omitempty"`
	Thinking       string  `json:"thinking,omitempty"`
	ContextPercent float64 `json:"contextPercent,omitempty"`
	Cost           float64 `json:"cost,omitempty"`
	// Held counts the asker's held bubbles.
	Held int `json:"held,omitempty"`
}

// Asker is a user in a project, and the message with which they ask.
type Asker struct {
	Project string `json:"project"`
	User    string `json:"user"`
	Message string `json:"message"`
}

// Inspect asks the agent how it is, but does not start one or wait long for it.
func (b *Bridge) Inspect(ctx context.Context, asker Asker) (Inspection, error) {
	info, up := b.Agents.Info(asker.Project)
	found := Inspection{Up: up, Untrusted: up && !info.Trusted || !b.Roster().Projects[asker.Project].Trust}
	if up {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		if state, err := b.Agents.State(ctx, asker.Project); err == nil {
			found.Answering, found.Model, found.Thinking = true, modelName(state.Model), state.Thinking
			found.ContextPercent, found.Cost = state.ContextPercent, state.Cost
		}
	}
	err := b.Ledger.Read(func(tx *ledger.Tx) { found.Held = len(tx.SendsTo(ledger.WeChatUser(asker.User), ledger.Held)) })
	return found, err
}

// Latest is the last answer that was meant for a user.
type Latest struct {
	Project string `json:"project,omitempty"`
	Turn    string `json:"turn,omitempty"`
	// Underway says that the asking message itself released it from being held.
	Underway bool `json:"underway,omitempty"`
	// WhyNots repeat those that the user may have missed, since a later answer would otherwise hide them.
	WhyNots []Post `json:"whyNots,omitempty"`
}

// maxWhyNots leaves most of a reply window to the answer.
const maxWhyNots = 3

// LastAnswer has no Turn when there is none, and gives nothing of a project from which the user has been removed.
func (b *Bridge) LastAnswer(_ context.Context, asker Asker) (latest Latest, err error) {
	err = b.Ledger.Read(func(tx *ledger.Tx) {
		message, _ := tx.Message(asker.Message)
		id, underway := tx.LastAnswer(asker.User, message.Seq)
		projects := b.Roster().Projects
		if turn, _ := tx.Turn(id); projects[turn.Project].Admits(asker.User) {
			latest = Latest{Project: turn.Project, Turn: turn.ID, Underway: underway}
		}
		for _, doubtful := range tx.DoubtfulWhyNots(asker.User, maxWhyNots) {
			if !projects[doubtful.Project].Admits(asker.User) {
				continue
			}
			latest.WhyNots = append(latest.WhyNots, Post{
				Key: ledger.RepeatKey(doubtful.ID), Kind: doubtful.Kind, To: Audience{These: []string{asker.User}},
				// Its time keeps it from passing for a reply to the latest message. It has its label already.
				Text: []Text{{Inline: doubtful.CreatedAt.Format("(01-02 15:04) ")}, {Send: doubtful.ID}}, Unlabelled: true,
			})
		}
	})
	return latest, err
}
