package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// pingEvery also keeps the mapping in a NAT on the way alive.
	pingEvery = 15 * time.Second
	deadAfter = 3 * pingEvery
)

// errUnstored means that the peer got the message and could not store it.
var errUnstored = errors.New("the peer could not store the message; check its disk and its log")

// link is an authenticated connection to one peer.
type link struct {
	conn   net.Conn
	reader *bufio.Reader
	// dialled says that this side opened the connection.
	dialled bool

	// ctx ends with the link, and its cause says why.
	ctx   context.Context
	close context.CancelCauseFunc

	outgoing chan frame
	awaited  atomic.Pointer[awaitedAnswer]
}

type awaitedAnswer struct {
	id     string
	answer chan frameType
}

func newLink(ctx context.Context, conn net.Conn, reader *bufio.Reader, dialled bool) *link {
	l := &link{conn: conn, reader: reader, dialled: dialled, outgoing: make(chan frame, 4)}
	l.ctx, l.close = context.WithCancelCause(ctx)
	return l
}

// run serves the link until it ends, and returns why it did. A message is acknowledged only
// after store has returned nil for it.
func (l *link) run(store func(Message) error) error {
	var loops sync.WaitGroup
	loops.Go(func() { l.close(explain(l.read(store))) })
	loops.Go(func() { l.close(explain(l.write())) })
	<-l.ctx.Done()
	l.conn.Close()
	loops.Wait()
	return context.Cause(l.ctx)
}

func explain(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the link was silent for %s", deadAfter)
	case errors.Is(err, io.EOF):
		return errors.New("the peer closed the link")
	}
	return err
}

func (l *link) read(store func(Message) error) error {
	var incoming assembler
	for {
		if err := l.conn.SetReadDeadline(time.Now().Add(deadAfter)); err != nil {
			return err
		}
		f, err := readFrame(l.reader, maxFrame)
		if err != nil {
			return err
		}
		switch f.Type {
		case frameAck, frameUnstored:
			if awaited := l.awaited.Load(); awaited != nil && awaited.id == f.ID && l.awaited.CompareAndSwap(awaited, nil) {
				awaited.answer <- f.Type
			}
		case frameMail, framePart:
			m, complete, err := incoming.add(f)
			if err != nil {
				return err
			}
			if !complete {
				continue
			}
			answer := frame{Type: frameAck, ID: m.ID}
			if store(m) != nil {
				answer.Type = frameUnstored
			}
			if err := l.enqueue(l.ctx, answer); err != nil {
				return err
			}
		}
	}
}

func (l *link) write() error {
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for {
		f := frame{Type: framePing}
		select {
		case <-l.ctx.Done():
			return nil
		case <-ticker.C:
		case f = <-l.outgoing:
		}
		if err := l.conn.SetWriteDeadline(time.Now().Add(deadAfter)); err != nil {
			return err
		}
		if err := writeFrame(l.conn, f); err != nil {
			return err
		}
	}
}

func (l *link) enqueue(ctx context.Context, f frame) error {
	select {
	case l.outgoing <- f:
		return nil
	case <-l.ctx.Done():
		return offline(context.Cause(l.ctx))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// deliver returns nil once the peer has stored m. Only one call may run at a time.
func (l *link) deliver(ctx context.Context, m Message) error {
	awaited := &awaitedAnswer{id: m.ID, answer: make(chan frameType, 1)}
	l.awaited.Store(awaited)
	for f := range framesOf(m) {
		if err := l.enqueue(ctx, f); err != nil {
			return err
		}
	}
	select {
	case answer := <-awaited.answer:
		if answer == frameUnstored {
			return errUnstored
		}
		return nil
	case <-l.ctx.Done():
		return offline(context.Cause(l.ctx))
	case <-ctx.Done():
		return ctx.Err()
	}
}
