package workers

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

func TestAPolledTaskKeepsAllButItsHintOfABacklog(t *testing.T) {
	var task workflowservice.PollWorkflowTaskQueueResponse
	require.NoError(t, hideBacklog(t.Context(), "poll", nil, &task, nil, func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
		task.BacklogCountHint, task.Attempt = 3, 1
		return nil
	}))
	assert.Zero(t, task.BacklogCountHint)
	assert.EqualValues(t, 1, task.Attempt)
}
