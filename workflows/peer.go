package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/wxflow/wxflow/activities"
)

func peerWorkflows() []any { return nil }

func (t *turn) sendToPeer(workflow.Context, activities.Call) (toolResult, error) {
	return toolResult{failed: true}, nil
}
