package agent

import (
	"context"
	"strings"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
)

// The sources of Pi's commands that need telling apart. The third is "skill".
const (
	fromExtension = "extension"
	fromTemplate  = "prompt"
)

// KnowsCommand says whether a text begins with one of the agent's extension commands, templates or skills.
func (p *Pool) KnowsCommand(ctx context.Context, project, text string) (bool, error) {
	a, err := p.live(project)
	if err != nil {
		return false, err
	}
	sources, err := a.commandSources(ctx, text)
	return len(sources) > 0, err
}

// commandSources gives the source of each command that Pi would find at the start of a text.
// As in Pi, any white space ends a template's name, and only a space ends another.
func (a *instance) commandSources(ctx context.Context, text string) (sources []string, err error) {
	if !strings.HasPrefix(text, "/") {
		return nil, nil
	}
	lists, err := request[rpc.Lists](ctx, a, rpc.Command{Type: "get_commands"})
	for _, command := range lists.Commands {
		word, _, _ := strings.Cut(text, " ")
		if command.Source == fromTemplate {
			word = strings.Fields(text)[0]
		}
		if word == "/"+command.Name {
			sources = append(sources, command.Source)
		}
	}
	return sources, err
}
