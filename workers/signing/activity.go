package signing

import (
	"context"
	"encoding/json"
	"strconv"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
)

// InterceptActivity checks an activity task, and signs its result and heartbeat details.
func (g *Guard) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &activityChecker{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, guard: g}
}

// activityChecker lives as long as one attempt.
type activityChecker struct {
	interceptor.ActivityInboundInterceptorBase
	guard *Guard
	task  request
}

func (a *activityChecker) Init(next interceptor.ActivityOutboundInterceptor) error {
	return a.Next.Init(&heartbeats{
		ActivityOutboundInterceptorBase: interceptor.ActivityOutboundInterceptorBase{Next: next},
		guard:                           a.guard,
		task:                            &a.task,
	})
}

func (a *activityChecker) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	s := readStamp(interceptor.Header(ctx), kindActivity)
	a.task = request{kindActivity, info.WorkflowExecution.ID, info.ActivityType.Name, s.Call, in.Args}
	if !info.IsLocalActivity && !a.guard.key.signed(s, a.task) {
		return nil, a.guard.refuse(kindActivity, a.task.workflowID, a.task.name)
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
	return a.guard.key.seal(origin{kindActivityResult, a.task.workflowID, a.task.call}, result)
}

// heartbeats makes details that a stranger recorded look like none at all.
type heartbeats struct {
	interceptor.ActivityOutboundInterceptorBase
	guard *Guard
	task  *request
}

func (h *heartbeats) origin(index int) origin {
	return origin{kindHeartbeat, h.task.workflowID, h.task.call + "/" + strconv.Itoa(index)}
}

func (h *heartbeats) RecordHeartbeat(ctx context.Context, details ...any) {
	sealed := make([]any, len(details))
	for i, detail := range details {
		var err error
		if sealed[i], err = h.guard.key.seal(h.origin(i), detail); err != nil {
			panic(err) // As the SDK does for details that it cannot encode.
		}
	}
	h.Next.RecordHeartbeat(ctx, sealed...)
}

func (h *heartbeats) HasHeartbeatDetails(ctx context.Context) bool {
	return h.GetHeartbeatDetails(ctx, new(json.RawMessage)) == nil
}

func (h *heartbeats) GetHeartbeatDetails(ctx context.Context, valuePtrs ...any) error {
	sealed := make([]converter.RawValue, len(valuePtrs))
	sealedPtrs := make([]any, len(valuePtrs))
	for i := range sealed {
		sealedPtrs[i] = &sealed[i]
	}
	if err := h.Next.GetHeartbeatDetails(ctx, sealedPtrs...); err != nil {
		return err
	}
	for i, detail := range sealed {
		if detail.Payload() == nil {
			return temporal.ErrNoData
		}
		data, ok := h.guard.key.unseal(h.origin(i), detail.Payload().GetData())
		if !ok {
			_ = h.guard.refuse(kindHeartbeat, h.task.workflowID, h.task.name)
			return temporal.ErrNoData
		}
		if err := json.Unmarshal(data, valuePtrs[i]); err != nil {
			return err
		}
	}
	return nil
}
