package replaytests

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/wxflow/wxflow/ops/recorder"
	"github.com/wxflow/wxflow/workers/signing"
	"github.com/wxflow/wxflow/workflows"
)

func TestEveryHistoryReplays(t *testing.T) {
	for _, path := range histories(t, "*") {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, "testdata/"), recorder.Suffix), func(t *testing.T) {
			t.Parallel()
			assert.NoError(t, replay(load(t, path), recorder.KeySeed, workflows.Register), "see docs/upgrades.md for how to change a workflow")
		})
	}
}

func TestEveryWorkflowTypeHasAHistory(t *testing.T) {
	var registered typeNames
	workflows.Register(&registered)
	require.NotEmpty(t, registered.names)
	for _, name := range registered.names {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, name, startOf(load(t, histories(t, name)[0])).GetWorkflowType().GetName())
		})
	}
}

func TestReplayCanFail(t *testing.T) {
	turn := load(t, histories(t, "Turn")[0])
	sleepingFirst := func(pause time.Duration) func(worker.WorkflowRegistry) {
		return func(registry worker.WorkflowRegistry) {
			registry.RegisterWorkflowWithOptions(func(ctx workflow.Context, in workflows.TurnInput) (workflows.TurnResult, error) {
				_ = workflow.NewTimer(ctx, pause) // one of no length is no command
				return workflows.Turn(ctx, in)
			}, workflow.RegisterOptions{Name: "Turn"})
		}
	}
	require.NoError(t, replay(turn, recorder.KeySeed, sleepingFirst(0)))
	assert.ErrorContains(t, replay(turn, recorder.KeySeed, sleepingFirst(time.Second)), "TMPRL1100")
	assert.ErrorContains(t, replay(turn, "another key", workflows.Register), "the guard refused")
}

func histories(t *testing.T, workflowType string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*", "*-"+workflowType+recorder.Suffix))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no history is stored; add a scenario to ops/recorder if need be, and run `make histories`")
	return paths
}

func load(t *testing.T, path string) *history.History {
	t.Helper()
	recorded, err := recorder.Load(path)
	require.NoError(t, err)
	require.NotEmpty(t, recorded.GetEvents())
	return recorded
}

func startOf(recorded *history.History) *history.WorkflowExecutionStartedEventAttributes {
	return recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
}

func replay(recorded *history.History, keySeed string, register func(worker.WorkflowRegistry)) error {
	guard := signing.NewGuard(signing.FixedKey(keySeed), zerolog.Nop(), workflows.UnsignedWorkflows()...)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
		Interceptors: []interceptor.WorkerInterceptor{guard, new(asIfLive)}, DisableDeadlockDetection: true,
	})
	if err != nil {
		return err
	}
	register(replayer)
	err = replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), recorded, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: startOf(recorded).GetWorkflowId(), RunID: startOf(recorded).GetOriginalExecutionRunId()},
	})
	if refused := guard.Refused(); refused > 0 {
		return fmt.Errorf("the guard refused %d recorded signatures", refused)
	}
	return err
}

// typeNames is a registry that only takes down names, as Temporal derives them.
type typeNames struct {
	worker.WorkflowRegistry
	names []string
}

func (r *typeNames) RegisterWorkflow(function any) {
	qualified := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	r.names = append(r.names, qualified[strings.LastIndex(qualified, ".")+1:])
}

// asIfLive makes the guard count its refusals, which it does not do in a replay. The SDK itself is not fooled.
type asIfLive struct {
	interceptor.WorkerInterceptorBase
}

func (*asIfLive) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &liveInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

type liveInbound struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (l *liveInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return l.Next.Init(&liveOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}})
}

type liveOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
}

func (*liveOutbound) IsReplaying(workflow.Context) bool { return false }
