package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
)

// KnowsCommand says whether a text begins with one of the agent's extension commands, templates or skills.
func (p *Pool) KnowsCommand(ctx context.Context, project, text string) (bool, error) {
	words := strings.Fields(text)
	lists, err := control[rpc.Lists](ctx, p, project, rpc.Command{Type: "get_commands"})
	for _, command := range lists.Commands {
		if slices.Index(words, "/"+command.Name) == 0 {
			return true, nil
		}
	}
	return false, err
}
