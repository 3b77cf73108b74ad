package signing

import (
	"context"
	"encoding/json"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
)

// InterceptActivity checks an activity task, and signs its result.
func (g *Guard) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &activityChecker{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, guard: g}
}

type activityChecker struct {
	interceptor.ActivityInboundInterceptorBase
	guard *Guard
}

func (a *activityChecker) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	s := readStamp(interceptor.Header(ctx), kindActivity)
	task := request{kindActivity, info.WorkflowExecution.ID, info.ActivityType.Name, s.Call, in.Args}
	if !info.IsLocalActivity && !a.guard.key.signed(s, task) {
		return nil, a.guard.refuse(kindActivity, task.workflowID, task.name)
	}
	result, err := a.Next.ExecuteActivity(ctx, in)
	if err != nil {
		return result, err
	}
	// The SDK's test environment hands over a local activity's result already encoded.
	if encoded, ok := result.(*commonpb.Payloads); ok {
		var data json.RawMessage
		if err := converter.GetDefaultDataConverter().FromPayloads(encoded, &data); err != nil {
			return nil, err
		}
		result = data
	}
	return a.guard.key.seal(origin{kindActivityResult, task.workflowID, task.call}, result)
}
