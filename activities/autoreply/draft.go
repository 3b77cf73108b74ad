package autoreply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wxflow/wxflow/activities"
	"github.com/wxflow/wxflow/activities/desktop"
	"github.com/wxflow/wxflow/activities/escalation"
	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/ollama"
)

// Topics that no rule gave.
const (
	topicModel = "model unsure"
	topicRules = "rules unreadable"
	// A rescued draft has no flag from the model, and the rules alone miss too much.
	topicRescued = "rescued draft"
)

// DraftReply asks the model, applies the rules, and stores what came of both. A model's failure is a result, and is not tried again.
func (s *Steps) DraftReply(ctx context.Context, id int64) (none activities.None, err error) {
	ctx, stop := activities.KeepAlive(ctx)
	defer stop()
	d, setup := s.Desk, s.Desk.Setup()
	var reply ledger.Reply
	var burst []string
	var wanted bool
	if err := d.Ledger.Read(func(tx *ledger.Tx) {
		reply, _ = tx.Reply(id)
		burst, wanted = tx.LinesOf(id), reply.State == ledger.ReplyDrafting && tx.Obstacle(reply) == ""
	}); err != nil || !wanted {
		return none, err
	}
	request, err := d.brief(ctx, reply.Contact, len(burst))
	if err != nil {
		return none, errors.New("WeChat's store cannot be read; see `wxflow autoreply status`")
	}

	rules, errRules := escalation.Load(setup.RulesFile)
	if errRules == nil {
		request.Blocked = rules.Blocked()
	}
	var draft ollama.Draft
	model, errModel := ollama.New(setup.Model)
	if errModel == nil {
		draft, errModel = model.Draft(ctx, request)
	}
	if ctx.Err() != nil {
		return none, ctx.Err()
	}

	topic := ""
	if errRules != nil {
		topic = topicRules
	} else if match, found := rules.Check(burst, draft.Text); found {
		topic = match.Topic
	} else if draft.Escalate {
		topic = topicModel
	} else if draft.Rescued && draft.Text != "" {
		topic = topicRescued
	}
	return none, d.Ledger.Write(func(tx *ledger.Tx) {
		if reply, _ = tx.Reply(id); reply.State != ledger.ReplyDrafting {
			return
		}
		reply.State, reply.DraftedAt, reply.Text, reply.Topic = ledger.ReplyDrafted, tx.Now, draft.Text, cmp.Or(topic, reply.Topic)
		switch {
		case errModel != nil:
			reply.Lack, reply.Detail = ledger.ReplyModelError, errModel.Error()
		case draft.Rejected != "":
			reply.Lack, reply.Detail = ledger.ReplyRejected, string(draft.Rejected)
		case draft.Text == "":
			reply.Lack = ledger.ReplySilent
		}
		tx.SaveReply(reply)
	})
}

// brief gathers what the model may know. The lines to answer come last, even if a reply of ours crossed them.
func (d *Desk) brief(ctx context.Context, contact string, toAnswer int) (request ollama.Request, err error) {
	err = d.withStore(contact, func(store *desktop.Store, binding Binding) error {
		history, err := store.History(ctx, binding.Username, ollama.HistoryLength)
		request.Style, request.Notes = binding.Style, binding.Notes
		var earlier, last []ollama.Line
		for _, message := range slices.Backward(history) {
			if line := (ollama.Line{FromOwner: message.Kind == desktop.KindOwn, Text: message.Text}); !line.FromOwner && len(last) < toAnswer {
				last = append(last, line)
			} else {
				earlier = append(earlier, line)
			}
		}
		request.Chat = append(last, earlier...)
		slices.Reverse(request.Chat)
		return err
	})
	return request, err
}
