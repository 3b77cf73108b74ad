package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
	"github.com/wxflow/wxflow/activities/agent/internal/spool"
)

// The spool is trimmed each time it has grown by this much.
const trimEvery = 256 << 10

// instance is one Pi process, alive or not. A dead one is kept until its runs are forgotten.
type instance struct {
	manifest
	folder folder
	marks  marks
	log    zerolog.Logger
	ctx    context.Context // ends when the pool closes or the instance is dropped
	cancel context.CancelCauseFunc
	grew   chan struct{}
	exited chan struct{} // closed once it and its children have gone and its runs have ended

	mu        sync.Mutex
	history   history
	spool     *spool.Spool
	input     *spool.FIFO
	saved     int64
	sent      map[string]string      // by run: the state for which this host last sent commands
	responses map[string]*rpc.Record // by command id; nil until it has come
	changed   chan struct{}
}

// locked runs a step on an up-to-date history.
func (a *instance) locked(step func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	a.catchUp()
	return step()
}

// refresh brings the history up to date.
func (a *instance) refresh() { _ = a.locked(func() error { return nil }) }

// wait blocks until ready, which runs under the lock, returns true.
func (a *instance) wait(ctx context.Context, ready func() bool) error {
	for {
		a.mu.Lock()
		done, changed := ready(), a.changed
		a.mu.Unlock()
		if done {
			return nil
		}
		if a.ctx.Err() != nil {
			return context.Cause(a.ctx)
		}
		select {
		case <-changed:
		case <-a.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *instance) wake() {
	close(a.changed)
	a.changed = make(chan struct{})
}

// catchUp reads what is new in the spool, and sends Pi what follows from it.
func (a *instance) catchUp() {
	a.read()
	a.sendDue()
	if a.spool.Offset()-a.saved >= trimEvery {
		a.trim()
	}
}

func (a *instance) read() {
	news := false
	err := a.spool.Drain(func(line []byte) {
		if record, ok := rpc.Parse(line); ok {
			news = true
			a.history.observe(record)
			a.route(record)
		}
	})
	if err != nil {
		a.log.Error().Err(err).Msg("agent killed: its spool cannot be read")
		a.Process.Signal(syscall.SIGKILL)
	}
	if news {
		a.wake()
	}
}

func (a *instance) route(record rpc.Record) {
	id := record.ID
	if note, ok := record.Note(); ok {
		id = note.Attempt
	} else if record.Type == "extension_error" {
		a.log.Warn().Str("event", record.Event).Msg("a Pi extension failed")
	}
	if response, awaited := a.responses[id]; awaited && response == nil {
		a.responses[id] = &record
	}
}

// sendDue works from the present state and not from events,
// so a new host repeats what may have been lost and nothing that is over.
func (a *instance) sendDue() {
	h := &a.history
	var commands []rpc.Command
	states := map[string]string{}
	for _, r := range h.Runs {
		if r.Phase == ended {
			continue
		}
		states[r.ID] = h.stateOf(r)
		if states[r.ID] != a.sent[r.ID] {
			commands = append(commands, h.dueFor(r)...)
		}
	}
	// Aborts go first: a cancelled dialog would otherwise let the run move on.
	if commands = append(commands, h.Outbox...); len(commands) == 0 || a.send(commands...) == nil {
		a.sent, h.Outbox = states, nil
	}
}

func (h *history) stateOf(r *run) string {
	return fmt.Sprint(r.Phase, r.Aborting, h.Working == r.ID)
}

func (h *history) dueFor(r *run) []rpc.Command {
	var commands []rpc.Command
	// Pi forgets an abort that comes before the work has begun, so each new state gets another.
	// Its queue would carry a steering message over into the next run.
	if r.Aborting && (h.Working == r.ID || h.Working == "") {
		commands = append(commands, rpc.Command{Type: "clear_queue"}, rpc.Command{Type: "abort"})
	}
	switch {
	case r.Phase == offered && r.Command:
		commands = append(commands, rpc.Ping(commandID(forProbe, r.Key)))
	case r.Phase == offered:
		commands = append(commands, nameClaim(forPrompt, r.Key))
	case r.Phase == handled:
		commands = append(commands, rpc.Command{Type: "get_state", ID: commandID(forIdle, r.Key)})
	}
	return commands
}

func commandID(purpose, key string) string { return purpose + ":" + key + ":" + rand.Text() }

func nameClaim(purpose, key string) rpc.Command {
	id := commandID(purpose, key)
	return rpc.Command{Type: "prompt", ID: id, Message: rpc.ClaimPrefix + id}
}

func (a *instance) send(commands ...rpc.Command) error {
	if a.input == nil {
		return ErrGone
	}
	var lines []byte
	for _, command := range commands {
		line, _ := json.Marshal(command)
		lines = append(append(lines, line...), '\n')
	}
	err := a.input.Write(lines)
	if errors.Is(err, spool.ErrStuck) {
		a.log.Error().Msg("agent killed: it has stopped reading its input")
		a.Process.Signal(syscall.SIGKILL)
	}
	if err != nil {
		return ErrGone
	}
	return nil
}

// decide stores a decision and acts on it. On an error nothing has changed.
func (a *instance) decide(d decision) error {
	if err := a.spool.Append(d.line()); err != nil {
		return storageError(err)
	}
	a.catchUp()
	return nil
}

// insist acts on a decision even when the disk is full. A later host would come to it again.
func (a *instance) insist(d decision) {
	if err := a.decide(d); err != nil {
		a.log.Warn().Err(err).Str("decision", d.Kind).Msg("agent decision not stored")
		a.history.decide(d)
		a.sendDue()
		a.wake()
	}
}

func (a *instance) trim() {
	a.saved = a.spool.Offset()
	err := a.folder.write(checkpointFile, checkpoint{Offset: a.saved, History: a.history})
	if err == nil {
		err = a.spool.Trim()
	}
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		a.log.Warn().Err(err).Msg("agent spool not trimmed")
	}
}

// exchange sends a command and waits for the first line about it.
func (a *instance) exchange(ctx context.Context, command rpc.Command) (rpc.Record, error) {
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.responses, command.ID)
	}()
	err := a.locked(func() error {
		a.responses[command.ID] = nil
		return a.send(command)
	})
	if err != nil {
		return rpc.Record{}, err
	}
	var response *rpc.Record
	err = a.wait(ctx, func() bool {
		response = a.responses[command.ID]
		return response != nil || a.history.Exited
	})
	if err != nil {
		return rpc.Record{}, err
	}
	if response == nil {
		return rpc.Record{}, ErrGone
	}
	return *response, nil
}

// refusal is Pi's own reason for failing a command.
type refusal string

func (r refusal) Error() string { return "Pi refused: " + string(r) }

// request runs a command and decodes its data.
func request[Data any](ctx context.Context, a *instance, command rpc.Command) (Data, error) {
	var data Data
	command.ID = rand.Text()
	response, err := a.exchange(ctx, command)
	switch {
	case err != nil:
		return data, err
	case !response.Success:
		return data, refusal(response.Error)
	case len(response.Data) > 0:
		if err := json.Unmarshal(response.Data, &data); err != nil {
			return data, fmt.Errorf("Pi's answer to %s cannot be read (%w); update wxflow", command.Type, err)
		}
	}
	return data, nil
}

func (a *instance) info() Info {
	a.mu.Lock()
	defer a.mu.Unlock()
	h := &a.history
	return Info{
		Instance: h.Instance, Session: h.Session, Cwd: a.Launch.Cwd,
		Trusted: h.Trusted, PID: a.Process.PID, Declined: slices.Clone(h.Declined),
	}
}

// awaitExit reports whether the agent went in time.
func (a *instance) awaitExit(ctx context.Context, patience time.Duration) bool {
	select {
	case <-a.exited:
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	case <-a.ctx.Done():
		return errors.Is(context.Cause(a.ctx), ErrGone)
	}
	return false
}
