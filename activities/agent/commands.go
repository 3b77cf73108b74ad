package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
	"github.com/wxflow/wxflow/activities/agent/internal/spool"
)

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
		a.giveUp(err)
	}
	if err != nil {
		return ErrGone
	}
	return nil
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
