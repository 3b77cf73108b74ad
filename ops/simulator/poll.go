package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	defaultHold        = 35 * time.Second
	contextTokenPrefix = "sim-context/"
)

// WaitPolling waits until the bot has a poll open.
func (p *Phone) WaitPolling(ctx context.Context) error {
	return p.server.await(ctx, &p.changed, func() bool { return p.binding != nil && p.binding.polls > 0 })
}

// ContextToken is the token of the user's latest message to the present bot, or empty.
func (p *Phone) ContextToken() string {
	return read(p.server, func() string {
		if p.binding == nil {
			return ""
		}
		return p.binding.latestContextToken()
	})
}

func (b *binding) latestContextToken() string {
	for i := len(b.phone.written) - 1; i >= b.first; i-- {
		if b.phone.written[i].from == b.UserID {
			return b.contextScope(b.UserID) + strconv.Itoa(i)
		}
	}
	return ""
}

func (b *binding) contextScope(sender string) string {
	return contextTokenPrefix + b.BotID + "/" + sender + "/"
}

// checkRecipient lets a missing or made-up context token pass, as the service does, but not one from another chat.
func (b *binding) checkRecipient(user, contextToken string) error {
	issued := strings.HasPrefix(contextToken, contextTokenPrefix)
	return check(
		rule{user == b.UserID, fmt.Sprintf("%q is not the bot's user", user)},
		rule{!issued || strings.HasPrefix(contextToken, b.contextScope(user)), "context_token belongs to another bot or user"},
	)
}

type pollRequest struct {
	baseRequest
	Cursor *string `json:"get_updates_buf"`
}

func (b *binding) cursor(position int) string { return b.BotID + "+" + strconv.Itoa(position) }

// position reads a cursor. One that no simulator gave, as from an imported login, counts as empty.
func (b *binding) position(cursor *string) (int, error) {
	if cursor == nil {
		return 0, errors.New("get_updates_buf is missing")
	}
	botID, digits, _ := strings.Cut(*cursor, "+")
	position, err := strconv.Atoi(digits)
	switch {
	case err != nil || !strings.HasSuffix(botID, "@im.bot"):
		return b.first, nil
	case botID != b.BotID:
		return 0, errors.New("the cursor belongs to another bot")
	}
	return max(position, b.first), nil
}

func (s *Server) servePoll(w http.ResponseWriter, r *http.Request, b *binding, request pollRequest) error {
	from, err := b.position(request.Cursor)
	if err != nil {
		return err
	}
	p := b.phone
	quirks := read(s, func() Quirks { return s.quirks })
	hold := cmp.Or(quirks.Hold, defaultHold)
	ctx, cancel := context.WithTimeout(r.Context(), hold)
	defer cancel()

	var batch []inbound
	var fault Fault
	p.update(func() { b.polls++ })
	// A wait that ends for any other reason is answered with an empty batch.
	_ = s.await(ctx, &p.changed, func() bool {
		if r.Context().Err() != nil {
			return true
		}
		if fault = StaleLogin; b.live() {
			fault = pop(&p.pollFaults)
		}
		if fault != NoFault {
			return true
		}
		if s.forgetful {
			from = max(from, b.handed)
		}
		batch = p.written[min(from, len(p.written)):]
		b.handed = len(p.written)
		return len(batch) > 0
	})
	p.update(func() { b.polls-- })
	if fault != NoFault {
		fault.answer(w, r, "")
		return nil
	}

	answer := object{}
	if !quirks.TersePolls {
		answer = object{"ret": 0, "msgs": []object{}, "get_updates_buf": b.cursor(from), "longpolling_timeout_ms": hold.Milliseconds()}
	}
	if len(batch) > 0 {
		messages, texts := make([]json.RawMessage, len(batch)), make([]string, len(batch))
		for i, in := range batch {
			messages[i], texts[i] = b.address(in, from+i), in.text
		}
		answer["msgs"], answer["get_updates_buf"] = messages, b.cursor(from+len(batch))
		s.emit(Polled, p, strings.Join(texts, "\n"))
	}
	writeObject(w, answer)
	return nil
}

func (b *binding) address(in inbound, index int) json.RawMessage {
	if len(in.raw) > 0 {
		return in.raw
	}
	fields := maps.Clone(in.fields)
	fields["to_user_id"], fields["context_token"] = b.BotID, b.contextScope(in.from)+strconv.Itoa(index)
	encoded, _ := json.Marshal(fields) // It holds only strings, numbers and more of the same.
	return encoded
}
