package agent

import (
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/wxflow/wxflow/activities/agent/internal/pifiles"
)

// Sessions lists the sessions recorded for a folder, newest first.
func (p *Pool) Sessions(cwd string) ([]Session, error) {
	dir, err := pifiles.RealDir(cwd)
	if err != nil {
		return nil, err
	}
	summaries, err := p.env.Sessions(dir).List()
	sessions := make([]Session, len(summaries))
	for i, summary := range summaries {
		sessions[i] = Session(summary)
	}
	return sessions, err
}

// CheckSession gives ErrSessionMissing or ErrSessionDamaged for a session that Start would refuse.
func (p *Pool) CheckSession(cwd, id string) error {
	dir, err := pifiles.RealDir(cwd)
	if err != nil {
		return err
	}
	_, err = p.env.Sessions(dir).Check(id)
	return err
}

// CreateSession records an empty session, unless it exists. It will open with the project's default model and thinking level.
func (p *Pool) CreateSession(cwd, id string) error {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return fmt.Errorf("%q cannot be a session id; use a lower-case UUID", id)
	}
	dir, err := pifiles.RealDir(cwd)
	if err != nil {
		return err
	}
	return p.env.Sessions(dir).Create(id)
}

// SaveProjectModel makes a model the default for the project's new sessions.
func SaveProjectModel(cwd string, model Model) error {
	if model.Provider == "" || model.ID == "" {
		return errors.New("a default model needs a provider and an id")
	}
	return pifiles.SaveSettings(cwd,
		pifiles.Setting{Key: "defaultProvider", Value: model.Provider},
		pifiles.Setting{Key: "defaultModel", Value: model.ID})
}

// SaveProjectThinking makes a thinking level the default for the project's new sessions.
func SaveProjectThinking(cwd, level string) error {
	return pifiles.SaveSettings(cwd, pifiles.Setting{Key: "defaultThinkingLevel", Value: level})
}
