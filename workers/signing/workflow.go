package signing

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"
)

// InterceptWorkflow checks what reaches a workflow and signs what it sends.
func (g *Guard) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &workflowChecker{
		WorkflowInboundInterceptorBase: interceptor.WorkflowInboundInterceptorBase{Next: next},
		guard:                          g,
		seenSignals:                    map[string]bool{},
	}
}

// workflowChecker lives as long as one run, and is rebuilt by replay.
type workflowChecker struct {
	interceptor.WorkflowInboundInterceptorBase
	guard       *Guard
	seenSignals map[string]bool
}

func (w *workflowChecker) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return w.Next.Init(&workflowSigner{
		WorkflowOutboundInterceptorBase: interceptor.WorkflowOutboundInterceptorBase{Next: next},
		guard:                           w.guard,
		calls:                           map[string]int{},
	})
}

func (w *workflowChecker) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	info := workflow.GetInfo(ctx)
	start := request{kindStart, workflowID(ctx), info.WorkflowType.Name, "", in.Args}
	if !w.guard.key.signed(readStamp(interceptor.WorkflowHeader(ctx), kindStart), start) && !w.isBareTick(start) {
		return nil, w.guard.refuseInWorkflow(ctx, kindStart, start.name)
	}
	result, err := w.Next.ExecuteWorkflow(ctx, in)
	if err != nil || info.ParentWorkflowExecution == nil {
		return result, err
	}
	return w.guard.key.seal(origin{kind: kindChildResult, workflowID: start.workflowID}, result)
}

func (w *workflowChecker) isBareTick(start request) bool {
	args, err := canonicalArgs(start.args)
	return err == nil && args == noArgs && slices.Contains(w.guard.unsignedWorkflows, start.name)
}

// HandleSignal drops a refused signal, since an error would fail the workflow task again and again.
func (w *workflowChecker) HandleSignal(ctx workflow.Context, in *interceptor.HandleSignalInput) error {
	s := readStamp(interceptor.WorkflowHeader(ctx), kindSignal)
	signal := request{kindSignal, workflowID(ctx), in.SignalName, s.Call, nil}
	for _, payload := range in.Arg.GetPayloads() {
		signal.args = append(signal.args, converter.NewRawValue(payload))
	}
	if !w.guard.key.signed(s, signal) || w.seenSignals[s.Signature] {
		_ = w.guard.refuseInWorkflow(ctx, kindSignal, in.SignalName)
		return nil
	}
	w.seenSignals[s.Signature] = true
	return w.Next.HandleSignal(ctx, in)
}

func (w *workflowChecker) ValidateUpdate(ctx workflow.Context, in *interceptor.UpdateInput) error {
	if err := w.checkUpdate(ctx, in); err != nil {
		return err
	}
	return w.Next.ValidateUpdate(ctx, in)
}

// ExecuteUpdate checks again: replay skips validation, and a stranger's worker may have accepted the update.
func (w *workflowChecker) ExecuteUpdate(ctx workflow.Context, in *interceptor.UpdateInput) (any, error) {
	if err := w.checkUpdate(ctx, in); err != nil {
		return nil, err
	}
	return w.Next.ExecuteUpdate(ctx, in)
}

func (w *workflowChecker) checkUpdate(ctx workflow.Context, in *interceptor.UpdateInput) error {
	update := request{kindUpdate, workflowID(ctx), in.Name, workflow.GetCurrentUpdateInfo(ctx).ID, in.Args}
	if !w.guard.key.signed(readStamp(interceptor.WorkflowHeader(ctx), kindUpdate), update) {
		return w.guard.refuseInWorkflow(ctx, kindUpdate, in.Name)
	}
	return nil
}

type workflowSigner struct {
	interceptor.WorkflowOutboundInterceptorBase
	guard *Guard
	calls map[string]int
}

// nextCall names a call in the same way on replay and after a reset. It leaves the arguments out,
// because a later version may replay the call with others and must still accept the recorded result.
func (w *workflowSigner) nextCall(ctx workflow.Context, name string) string {
	w.calls[name]++
	return fmt.Sprintf("%s/%s/%d", workflow.GetInfo(ctx).OriginalRunID, name, w.calls[name])
}

// stamp fails only for arguments that do not survive JSON. The SDK or the receiver then reports those.
func (w *workflowSigner) stamp(ctx workflow.Context, r request) {
	if err := w.guard.key.stamp(interceptor.WorkflowHeader(ctx), r); err != nil {
		workflow.GetLogger(ctx).Error("cannot sign a request", "error", err)
	}
}

func (w *workflowSigner) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	return w.activity(ctx, name, args, func(ctx workflow.Context) workflow.Future {
		return w.Next.ExecuteActivity(ctx, name, args...)
	})
}

// ExecuteLocalActivity signs no arguments, as they never leave the process. The result does, and a
// stranger's worker could record a false one.
func (w *workflowSigner) ExecuteLocalActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	return w.activity(ctx, name, nil, func(ctx workflow.Context) workflow.Future {
		return w.Next.ExecuteLocalActivity(ctx, name, args...)
	})
}

func (w *workflowSigner) activity(ctx workflow.Context, name string, args []any, start func(workflow.Context) workflow.Future) workflow.Future {
	call := w.nextCall(ctx, name)
	w.stamp(ctx, request{kindActivity, workflowID(ctx), name, call, args})
	return checkResult(ctx, w.guard, origin{kindActivityResult, workflowID(ctx), call}, name, start)
}

func (w *workflowSigner) ExecuteChildWorkflow(ctx workflow.Context, name string, args ...any) workflow.ChildWorkflowFuture {
	childID := workflow.GetChildWorkflowOptions(ctx).WorkflowID
	if childID == "" {
		childID = w.nextCall(ctx, name)
		ctx = workflow.WithWorkflowID(ctx, childID)
	}
	w.stamp(ctx, request{kindStart, childID, name, "", args})
	return checkResult(ctx, w.guard, origin{kind: kindChildResult, workflowID: childID}, name, func(ctx workflow.Context) workflow.ChildWorkflowFuture {
		return w.Next.ExecuteChildWorkflow(ctx, name, args...)
	})
}

func (w *workflowSigner) SignalExternalWorkflow(ctx workflow.Context, target, runID, name string, arg any) workflow.Future {
	w.stamp(ctx, request{kindSignal, target, name, w.nextCall(ctx, name), []any{arg}})
	return w.Next.SignalExternalWorkflow(ctx, target, runID, name, arg)
}

func (w *workflowSigner) NewContinueAsNewError(ctx workflow.Context, fn any, args ...any) error {
	err := w.Next.NewContinueAsNewError(ctx, fn, args...)
	// Only the SDK can name fn. Its error holds the context's header, so stamping it now is not too late.
	if next, ok := errors.AsType[*workflow.ContinueAsNewError](err); ok {
		w.stamp(ctx, request{kindStart, workflowID(ctx), next.WorkflowType.Name, "", args})
	}
	return err
}
