// Package signing keeps strangers on the same Temporal server from making the worker act.
//
// Starts, signals, updates and activity tasks carry an HMAC in a header. Results of activities and
// child workflows carry one inside their JSON. History stays readable.
//
// An update-with-start and a child future's SignalChildWorkflow are not signed, and so are refused.
// Heartbeat details are neither signed nor checked: a stranger can set them, so no activity may use them.
//
// Signatures outlive upgrades that add fields or trailing arguments. Do not remove, rename or
// retype a field of a workflow, update or activity argument that a running workflow may have set.
// The package assumes the SDK's default data converter.
package signing

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// RefusalType is the type of the application error that every refusal gives.
const RefusalType = "NotSigned"

// Guard signs what this installation sends and refuses what it did not sign.
//
// Put it in the client's interceptors, from where workers inherit it, and do not add it to those
// workers again. A replayer needs it as well, and the original execution, since signatures cover the workflow id.
//
// The SDK's test environment sends no headers and its mocks bypass interceptors. So a test there
// starts at an unsigned workflow and registers real or fake activities.
type Guard struct {
	interceptor.InterceptorBase
	key               Key
	log               zerolog.Logger
	unsignedWorkflows []string
	refused           atomic.Int64
}

var _ interceptor.Interceptor = (*Guard)(nil)

// NewGuard returns a guard for key. The workflow types in unsignedWorkflows, such as a Schedule's tick,
// may be started by anyone at any time, but only without arguments.
func NewGuard(key Key, log zerolog.Logger, unsignedWorkflows ...string) *Guard {
	return &Guard{
		key:               key,
		log:               log.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute}),
		unsignedWorkflows: slices.Clone(unsignedWorkflows),
	}
}

// Refused counts this guard's refusals. Replaying a history adds none.
func (g *Guard) Refused() int64 { return g.refused.Load() }

// Squatted counts, as a refusal, a stranger's workflow that was found under one of this installation's ids.
func (g *Guard) Squatted(workflowID, workflowType string) {
	_ = g.refuse(kindStart, workflowID, workflowType)
}

func (g *Guard) refuse(what kind, workflowID, name string) error {
	g.refused.Add(1)
	g.log.Warn().Str("kind", string(what)).
		Str("workflow_id", fmt.Sprintf("%.200s", workflowID)).
		Str("name", fmt.Sprintf("%.200s", name)).
		Msg("refused something that this installation did not sign")
	return refusal(what)
}

func (g *Guard) refuseInWorkflow(ctx workflow.Context, what kind, name string) error {
	if workflow.IsReplaying(ctx) {
		return refusal(what)
	}
	return g.refuse(what, workflowID(ctx), name)
}

func refusal(what kind) error {
	message := fmt.Sprintf("this %s was not signed by the wxflow installation that owns the task queue; use its wxflow command", what)
	return temporal.NewNonRetryableApplicationError(message, RefusalType, nil)
}

func workflowID(ctx workflow.Context) string {
	return workflow.GetInfo(ctx).WorkflowExecution.ID
}
