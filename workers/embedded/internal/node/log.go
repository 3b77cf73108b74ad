package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"go.temporal.io/server/common/log/tag"
)

// loggedTags leaves out the tags that can hold a request, and with it chat text.
var loggedTags = []string{"error", "service", "operation", "wf-id"}

// routineErrors are logged by the server as errors, though it or its caller deals with them.
var routineErrors = []string{
	context.Canceled.Error(),
	"transaction has already been committed or rolled back",
	"interrupted (9)", // SQLite's word for a query whose caller left.
	"Request unauthorized",
	"Frontend is not healthy yet",
}

// logger passes the server's errors on. Its warnings are routine, so they become debug lines.
type logger struct {
	out        zerolog.Logger
	errors     zerolog.Logger
	assembling atomic.Bool
	stopping   atomic.Bool
}

func newLogger(log zerolog.Logger) *logger {
	out := log.With().Str("component", "temporal-server").Logger()
	return &logger{out: out, errors: out.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute})}
}

func (*logger) Debug(string, ...tag.Tag) {}

func (*logger) Info(string, ...tag.Tag) {}

func (l *logger) Warn(msg string, tags ...tag.Tag) { write(l.out.Debug(), msg, tags) }

func (l *logger) Error(msg string, tags ...tag.Tag) {
	text := withCause(msg, tags)
	if l.stopping.Load() || slices.ContainsFunc(routineErrors, func(s string) bool { return strings.Contains(text, s) }) {
		l.Warn(msg, tags...)
		return
	}
	write(l.errors.Error(), msg, tags)
}

func (l *logger) DPanic(msg string, tags ...tag.Tag) { l.Error(msg, tags...) }

func (l *logger) Panic(msg string, tags ...tag.Tag) { panic(withCause(msg, tags)) }

// Fatal ends the process only for a running server, which does not expect the call to return.
func (l *logger) Fatal(msg string, tags ...tag.Tag) {
	switch {
	case l.assembling.Load():
		l.Panic(msg, tags...)
	case l.stopping.Load():
		l.Warn(msg, tags...)
	default:
		write(l.out.Fatal(), msg, tags)
	}
}

// catchFatal turns a fatal log during assemble, such as for a port lost to another process, into an error.
func (l *logger) catchFatal(assemble func() error) (err error) {
	l.assembling.Store(true)
	defer func() {
		l.assembling.Store(false)
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return assemble()
}

func withCause(msg string, tags []tag.Tag) string {
	for _, t := range tags {
		if strings.EqualFold(t.Key(), "error") {
			return fmt.Sprintf("%s: %v", msg, t.Value())
		}
	}
	return msg
}

func write(event *zerolog.Event, msg string, tags []tag.Tag) {
	if !event.Enabled() {
		return
	}
	for _, t := range tags {
		if key := strings.ToLower(t.Key()); slices.Contains(loggedTags, key) {
			event.Str(key, fmt.Sprint(t.Value()))
		}
	}
	event.Msg(msg)
}
