package wechat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wxflow/wxflow/activities/wechat/internal/wire"
)

const (
	ticketLife     = 10 * time.Minute
	minTicketRetry = 2 * time.Second
)

// ticket is the service's last answer to a request for a user's typing ticket: the ticket, or a refusal.
type ticket struct {
	value   string
	err     error
	life    time.Duration
	expires time.Time
}

// Typing shows or hides "typing" on the user's phone. It fades unless repeated every 5 s, yet can stick unless hidden.
func (c *Client) Typing(ctx context.Context, user, contextToken string, on bool) error {
	value, err := c.typingTicket(ctx, user, contextToken)
	if err != nil {
		return fmt.Errorf("get a typing ticket: %w", err)
	}
	request := wire.TypingRequest{Base: c.service.base, UserID: user, Ticket: value, Status: wire.TypingOff}
	if on {
		request.Status = wire.TypingOn
	}
	_, err = call[wire.Status](ctx, c, "sendtyping", signalTimeout, request)
	if _, refused := errors.AsType[codeError](err); refused {
		c.mu.Lock()
		delete(c.tickets, user)
		c.mu.Unlock()
	}
	if err != nil {
		return fmt.Errorf("send typing: %w", err)
	}
	return nil
}

func (c *Client) typingTicket(ctx context.Context, user, contextToken string) (string, error) {
	c.mu.Lock()
	last := c.tickets[user]
	c.mu.Unlock()
	if time.Now().Before(last.expires) {
		return last.value, last.err
	}
	config, err := call[wire.Config](ctx, c, "getconfig", signalTimeout,
		wire.ConfigRequest{Base: c.service.base, UserID: user, ContextToken: contextToken})
	if _, refused := errors.AsType[codeError](err); err != nil && !refused {
		return "", err
	}
	if err == nil && config.TypingTicket == "" {
		err = errors.New("WeChat gave none")
	}
	next := ticket{value: config.TypingTicket, err: err, life: ticketLife}
	if err != nil {
		// Refusals back off, so that a caller who repeats every few seconds does not pester the service.
		next.life = minTicketRetry
		if last.err != nil {
			next.life = min(2*last.life, ticketLife)
		}
	}
	next.expires = time.Now().Add(next.life)
	c.mu.Lock()
	c.tickets[user] = next
	c.mu.Unlock()
	return next.value, next.err
}

// Announce reports the bot as online, before polling, or as offline. Nothing depends on its success.
func (c *Client) Announce(ctx context.Context, online bool) error {
	name := "msg/notifystop"
	if online {
		name = "msg/notifystart"
	}
	if _, err := call[wire.Status](ctx, c, name, signalTimeout, c.service.base); err != nil {
		return fmt.Errorf("announce presence: %w", err)
	}
	return nil
}
