package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/wxflow/wxflow/activities"
)

// UnsignedWorkflows are the types that the server itself starts, and so cannot sign.
func UnsignedWorkflows() []string { return nil }

func scheduleWorkflows() []any    { return nil }
func scheduleCommands() []command { return nil }

func (t *turn) schedulePrompt(workflow.Context, activities.Call) (toolResult, error) {
	return toolResult{failed: true}, nil
}
