package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
)

// control runs a command on the project's agent.
func control[Data any](ctx context.Context, p *Pool, project string, command rpc.Command) (Data, error) {
	a, err := p.live(project)
	if err != nil {
		var none Data
		return none, err
	}
	return request[Data](ctx, a, command)
}

// modelOf gives the zero Model for the placeholder that Pi reports when it has none.
func modelOf(model rpc.Model) Model {
	if model.Provider == "unknown" {
		return Model{}
	}
	return Model(model)
}

// State asks the agent how it stands. It works during a run.
func (p *Pool) State(ctx context.Context, project string) (State, error) {
	now, err := control[rpc.State](ctx, p, project, rpc.Command{Type: "get_state"})
	if err != nil {
		return State{}, err
	}
	stats, err := control[rpc.Stats](ctx, p, project, rpc.Command{Type: "get_session_stats"})
	if err != nil {
		return State{}, err
	}
	state := State{Model: modelOf(now.Model), Thinking: now.ThinkingLevel, ContextPercent: -1, Cost: stats.Cost}
	if percent := stats.ContextUsage.Percent; percent != nil {
		state.ContextPercent = *percent
	}
	return state, nil
}

// Models returns the models that have credentials.
func (p *Pool) Models(ctx context.Context, project string) ([]Model, error) {
	lists, err := control[rpc.Lists](ctx, p, project, rpc.Command{Type: "get_available_models"})
	var models []Model
	for _, model := range lists.Models {
		models = append(models, Model(model))
	}
	return models, err
}

// SetModel changes the model of the agent's session only.
func (p *Pool) SetModel(ctx context.Context, project string, model Model) error {
	_, err := control[struct{}](ctx, p, project, rpc.Command{Type: "set_model", Provider: model.Provider, ModelID: model.ID})
	return err
}

// ThinkingLevels returns the levels that the session's model has.
func (p *Pool) ThinkingLevels(ctx context.Context, project string) ([]string, error) {
	lists, err := control[rpc.Lists](ctx, p, project, rpc.Command{Type: "get_available_thinking_levels"})
	return lists.Levels, err
}

// SetThinking changes the thinking level of the agent's session only.
func (p *Pool) SetThinking(ctx context.Context, project, level string) error {
	levels, err := p.ThinkingLevels(ctx, project)
	if err != nil {
		return err
	}
	// Pi would accept any word, and turn thinking off.
	if !slices.Contains(levels, level) {
		return fmt.Errorf("this model has no thinking level %q; choose one of %s", level, strings.Join(levels, ", "))
	}
	_, err = control[struct{}](ctx, p, project, rpc.Command{Type: "set_thinking_level", Level: level})
	return err
}

// Compact summarises the session's older messages. During a run it fails, since Pi would abort that run.
func (p *Pool) Compact(ctx context.Context, project string) error {
	a, err := p.live(project)
	if err != nil {
		return err
	}
	err = a.locked(func() error {
		if a.history.busy() {
			return errBusy
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = request[struct{}](ctx, a, rpc.Command{Type: "compact"})
	if reason, ok := errors.AsType[refusal](err); ok && rpc.NothingToCompact(string(reason)) {
		return ErrNothingToCompact
	}
	return err
}
