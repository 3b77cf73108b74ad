package simulator

import (
	"context"
	"net/http"
)

// Typing reports whether the phone shows "typing". It never fades, which is the worst reported case.
func (p *Phone) Typing() bool { return read(p.server, func() bool { return p.typing }) }

// TypingStarts counts how often "typing" has appeared, however briefly.
func (p *Phone) TypingStarts() int { return read(p.server, func() int { return p.typingStarts }) }

// WaitTyping waits until "typing" is shown, or hidden.
func (p *Phone) WaitTyping(ctx context.Context, on bool) error {
	return p.server.await(ctx, &p.changed, func() bool { return p.typing == on })
}

// FailTyping makes the service refuse every typing call, or stop doing so.
func (p *Phone) FailTyping(fail bool) { p.update(func() { p.typingFails = fail }) }

// Online reports what the bot last announced.
func (p *Phone) Online() bool {
	return read(p.server, func() bool { return p.binding != nil && p.binding.online })
}

type configRequest struct {
	baseRequest
	User         string `json:"ilink_user_id"`
	ContextToken string `json:"context_token"`
}

type typingRequest struct {
	baseRequest
	User   string `json:"ilink_user_id"`
	Ticket string `json:"typing_ticket"`
	Status int    `json:"status"`
}

func (b *binding) typingTicket() string { return "ticket-" + b.BotID }

func (s *Server) serveConfig(w http.ResponseWriter, _ *http.Request, b *binding, request configRequest) error {
	if err := b.checkRecipient(request.User, request.ContextToken); err != nil {
		return err
	}
	writeObject(w, object{"ret": 0, "typing_ticket": b.typingTicket()})
	return nil
}

func (s *Server) serveTyping(w http.ResponseWriter, _ *http.Request, b *binding, request typingRequest) error {
	if err := check(
		rule{request.User == b.UserID, "ilink_user_id is not the bot's user"},
		rule{request.Ticket == b.typingTicket(), "typing_ticket is not the one given"},
		rule{request.Status == 1 || request.Status == 2, "status is neither 1 nor 2"},
	); err != nil {
		return err
	}
	p, on, answer := b.phone, request.Status == 1, success
	p.update(func() {
		if p.typingFails {
			answer = prepareFailed
			return
		}
		if on && !p.typing {
			p.typingStarts++
		}
		p.typing = on
	})
	write(w, http.StatusOK, answer)
	return nil
}

func (s *Server) servePresence(online bool) func(http.ResponseWriter, *http.Request, *binding, baseRequest) error {
	return func(w http.ResponseWriter, _ *http.Request, b *binding, _ baseRequest) error {
		s.locked(func() { b.online = online })
		write(w, http.StatusOK, success)
		return nil
	}
}
