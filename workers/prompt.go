package workers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wxflow/wxflow/activities"
	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/workers/control"
)

// verdictPatience covers a project that is busy starting an agent for a chat command.
const verdictPatience = time.Minute

// prompt goes through the inbox like any message, so that its verdict and its turn outlive this worker.
func (w *process) prompt(ctx context.Context, request control.PromptRequest) (control.PromptResult, error) {
	project, err := w.loaded.Load().project(request.Project)
	if err != nil {
		return control.PromptResult{}, err
	}
	message := ledger.Message{
		ID: "cli/" + project.ID + "/" + request.Key, Project: project.ID, Origin: ledger.Origin{Source: ledger.FromCLI},
		Body: ledger.Body{Text: request.Text},
	}
	var repeat bool
	if err := w.ledger.Read(func(tx *ledger.Tx) { _, repeat = tx.Message(message.ID) }); err != nil {
		return control.PromptResult{}, err
	}
	if !repeat {
		if message.Request, err = w.checkPrompt(project, request); err != nil {
			return control.PromptResult{}, err
		}
	}
	if message, err = w.submit(ctx, message); err != nil {
		return control.PromptResult{}, err
	}
	return w.awaitResult(ctx, message.Turn, request)
}

// checkPrompt refuses what is wrong with a request before anything changes.
func (w *process) checkPrompt(project activities.Project, request control.PromptRequest) (checked ledger.Request, err error) {
	switch {
	case len(request.Text) > control.MaxText:
		return checked, control.ErrTooLong
	case w.roster().Paused:
		return checked, errors.New("the worker is stopping; try again once it is back")
	case request.Session != "":
		if err := w.bridge.Agents.CheckSession(project.Cwd, request.Session); err != nil {
			return checked, err
		}
	}
	checked = ledger.Request{Session: request.Session, NewSession: request.NewSession}
	var users []string
	if err := w.ledger.Read(func(tx *ledger.Tx) {
		users = w.roster().Users(tx, project.ID)
		for _, turn := range tx.Unfinished(project.ID) {
			if question, awaited := tx.Awaited(turn); awaited && turn.Origin.Source == ledger.FromCLI {
				checked.Answers = question.Dialog.ID
			}
		}
	}); err != nil {
		return checked, err
	}
	for _, reply := range request.Reply {
		user, toUser := strings.CutPrefix(reply, "user:")
		switch named, _ := w.loaded.Load().registry.Account(user); {
		case reply == "caller":
			checked.ToCaller = true
		case !toUser:
			return checked, fmt.Errorf("--reply %q is no destination; use caller, user:all or user:<id>", reply)
		case user == "all" && len(users) == 0:
			return checked, control.NobodyIn(project.Name)
		case user == "all":
			checked.ToUsers = append(checked.ToUsers, users...)
		case slices.Contains(users, user):
			checked.ToUsers = append(checked.ToUsers, user)
		case slices.Contains(users, named.UserID):
			checked.ToUsers = append(checked.ToUsers, named.UserID)
		default:
			return checked, fmt.Errorf("%q is not in project %q now; `wxflow accounts` shows each user's name, id and project", user, project.Name)
		}
	}
	return checked, nil
}

// submit stores a command's message and waits for the project's verdict. When it fails, nothing is left to run later,
// unless the caller has gone: closing a client cancels nothing.
func (w *process) submit(ctx context.Context, message ledger.Message) (ledger.Message, error) {
	id := message.ID
	if err := w.ledger.Write(func(tx *ledger.Tx) {
		tx.Take(message)
		message, _ = tx.Message(id)
	}); err != nil {
		return message, err
	}
	var failure error
	if message.Pending {
		if failure = w.hurry(message.Project, id); failure == nil {
			patient, cancel := context.WithTimeout(ctx, verdictPatience)
			defer cancel()
			message, failure = w.awaitSettled(patient, id)
		}
	}
	switch {
	case ctx.Err() != nil:
		return message, ctx.Err()
	case failure != nil:
		failure = fmt.Errorf("the project did not take the request, since Temporal does not serve it (%w); see `wxflow status`", failure)
	case message.Refusal != "":
		failure = errors.New(message.Refusal)
	case message.ID == "":
		return message, errors.New("a request with the same --id was refused just now; try again")
	default:
		return message, nil
	}
	var withdrawn bool
	if err := w.ledger.Write(func(tx *ledger.Tx) {
		withdrawn = tx.Withdraw(id)
		message, _ = tx.Message(id)
	}); err != nil || withdrawn || message.ID == "" {
		return message, errors.Join(failure, err)
	}
	return message, nil // it was taken after all
}

func (w *process) awaitResult(ctx context.Context, turn string, request control.PromptRequest) (result control.PromptResult, err error) {
	ready := func(tx *ledger.Tx) bool {
		var delivered bool
		result, delivered = w.resultOf(tx, turn)
		return request.NoWait || result.Status != control.InProgress && delivered || request.Follow && result.Status == control.InProgress && len(result.Messages) > 0
	}
	for done := false; !done && err == nil; {
		if err = w.ledger.Await(ctx, ready); err == nil {
			err = w.ledger.Write(func(tx *ledger.Tx) {
				if done = ready(tx); done {
					tx.SeeNotes(turn)
				}
			})
		}
	}
	return result, err
}

// resultOf says how a turn stands, and whether the sender has tried each recipient of its answer.
func (w *process) resultOf(tx *ledger.Tx, id string) (result control.PromptResult, delivered bool) {
	turn, _ := tx.Turn(id)
	result = control.PromptResult{
		SessionID: turn.Session, Status: control.InProgress, Error: turn.Error, TurnID: turn.ID, WorkflowID: turn.Workflow, Messages: []control.Message{},
	}
	for _, note := range tx.UnseenNotes(id) {
		result.Messages = append(result.Messages, control.Message{Type: string(note.Kind), Text: note.Text})
	}
	if turn.Stage == ledger.Ended {
		result.Status = string(turn.Outcome)
		if turn.Outcome == ledger.Success && turn.Job.Request.ToCaller {
			result.Text = tx.Text(id, ledger.AnswerText)
		}
	} else if _, awaited := tx.Awaited(turn); awaited {
		result.Status = control.Waiting
		if !slices.ContainsFunc(result.Messages, func(m control.Message) bool { return m.Type == string(ledger.KindQuestion) }) {
			result.Messages = append(result.Messages, control.Message{Type: string(ledger.KindQuestion), Text: tx.LatestNote(id, ledger.KindQuestion)})
		}
	}
	result.Delivery, delivered = w.deliveryOf(tx, ledger.AnswerKey(id))
	return result, delivered
}

func (w *process) abort(ctx context.Context, name string) (result control.AbortResult, err error) {
	project, err := w.loaded.Load().project(name)
	if err != nil {
		return result, err
	}
	message, err := w.submit(ctx, event(project.ID, ledger.Origin{Source: ledger.FromCLI}, ledger.Abort, ""))
	if err != nil || message.Turn == "" {
		return result, err
	}
	err = w.ledger.Await(ctx, func(tx *ledger.Tx) bool {
		turn, _ := tx.Turn(message.Turn)
		result = control.AbortResult{TurnID: turn.ID, Status: string(turn.Outcome)}
		return !turn.Running()
	})
	return result, err
}
