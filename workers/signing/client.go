package signing

import (
	"context"
	"crypto/rand"
	"errors"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
)

// InterceptClient signs the client's starts, signals and updates.
func (g *Guard) InterceptClient(next interceptor.ClientOutboundInterceptor) interceptor.ClientOutboundInterceptor {
	return &clientSigner{ClientOutboundInterceptorBase: interceptor.ClientOutboundInterceptorBase{Next: next}, key: g.key}
}

type clientSigner struct {
	interceptor.ClientOutboundInterceptorBase
	key Key
}

func (c *clientSigner) ExecuteWorkflow(ctx context.Context, in *interceptor.ClientExecuteWorkflowInput) (client.WorkflowRun, error) {
	if err := c.stampStart(ctx, in.Options.ID, in.WorkflowType, in.Args); err != nil {
		return nil, err
	}
	return c.Next.ExecuteWorkflow(ctx, in)
}

func (c *clientSigner) SignalWorkflow(ctx context.Context, in *interceptor.ClientSignalWorkflowInput) error {
	if err := c.stampSignal(ctx, in.WorkflowID, in.SignalName, in.Arg); err != nil {
		return err
	}
	return c.Next.SignalWorkflow(ctx, in)
}

func (c *clientSigner) SignalWithStartWorkflow(ctx context.Context, in *interceptor.ClientSignalWithStartWorkflowInput) (client.WorkflowRun, error) {
	if err := errors.Join(
		c.stampStart(ctx, in.Options.ID, in.WorkflowType, in.Args),
		c.stampSignal(ctx, in.Options.ID, in.SignalName, in.SignalArg),
	); err != nil {
		return nil, err
	}
	return c.Next.SignalWithStartWorkflow(ctx, in)
}

func (c *clientSigner) UpdateWorkflow(ctx context.Context, in *interceptor.ClientUpdateWorkflowInput) (client.WorkflowUpdateHandle, error) {
	if err := c.stampUpdate(ctx, in.WorkflowID, in.UpdateName, in.UpdateID, in.Args); err != nil {
		return nil, err
	}
	return c.Next.UpdateWorkflow(ctx, in)
}

func (c *clientSigner) stampStart(ctx context.Context, workflowID, name string, args []any) error {
	return c.key.stamp(interceptor.Header(ctx), request{kindStart, workflowID, name, "", args})
}

func (c *clientSigner) stampSignal(ctx context.Context, workflowID, name string, arg any) error {
	return c.key.stamp(interceptor.Header(ctx), request{kindSignal, workflowID, name, rand.Text(), []any{arg}})
}

// stampUpdate covers the update's id, so the server takes a copy sent to the same run for a repeat.
func (c *clientSigner) stampUpdate(ctx context.Context, workflowID, name, updateID string, args []any) error {
	return c.key.stamp(interceptor.Header(ctx), request{kindUpdate, workflowID, name, updateID, args})
}
