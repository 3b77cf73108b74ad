package signing

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

type note struct {
	Text string
}

type notebook struct {
	Notes []string
}

// effects records what the worker was made to do.
type effects struct {
	mu   sync.Mutex
	done []string
}

func (e *effects) Act(_ context.Context, n note) (note, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done = append(e.done, n.Text)
	return note{"did " + n.Text}, nil
}

func (e *effects) all() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.done
}

func (*effects) Greet(context.Context) (string, error) { return "hello", nil }

// Hang stays open until someone ends it from outside.
func (*effects) Hang(context.Context) (string, error) { return "", activity.ErrResultPending }

func register(r worker.WorkflowRegistry) {
	for _, w := range []any{Collect, Tick, Child, Call, Adopt} {
		r.RegisterWorkflow(w)
	}
}

func withTimeouts(ctx workflow.Context) workflow.Context {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Hour})
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Millisecond},
	})
}

// Collect gathers notes from signals and updates until the note "end". The note "again" continues as new.
func Collect(ctx workflow.Context, book notebook) (notebook, error) {
	if err := workflow.SetUpdateHandler(ctx, "add", func(_ workflow.Context, n note) error {
		book.Notes = append(book.Notes, n.Text)
		return nil
	}); err != nil {
		return book, err
	}
	for {
		var n note
		workflow.GetSignalChannel(ctx, "note").Receive(ctx, &n)
		switch n.Text {
		case "end":
			return book, nil
		case "again":
			return book, workflow.NewContinueAsNewError(ctx, Collect, book)
		}
		book.Notes = append(book.Notes, n.Text)
	}
}

// Tick may start unsigned. It uses each way in which a workflow sends something.
func Tick(ctx workflow.Context, _ note) ([]string, error) {
	ctx = withTimeouts(ctx)
	child := workflow.ExecuteChildWorkflow(ctx, Child, note{"child"})
	var started workflow.Execution
	if err := child.GetChildWorkflowExecution().Get(ctx, &started); err != nil {
		return nil, err
	}
	if err := workflow.SignalExternalWorkflow(ctx, started.ID, "", "down", note{"down"}).Get(ctx, nil); err != nil {
		return nil, err
	}
	var up, regular, local, fromChild note
	var childErr error
	workflow.GetSignalChannel(ctx, "up").Receive(ctx, &up)
	workflow.NewSelector(ctx).AddFuture(child, func(f workflow.Future) { childErr = f.Get(ctx, &fromChild) }).Select(ctx)
	var e *effects
	err := errors.Join(childErr,
		workflow.ExecuteActivity(ctx, e.Act, note{"regular"}).Get(ctx, &regular),
		workflow.ExecuteLocalActivity(ctx, e.Act, note{"local"}).Get(ctx, &local))
	return []string{up.Text, fromChild.Text, regular.Text, local.Text}, err
}

var tickResult = []string{"up after down", "did child", "did regular", "did local"}

func Child(ctx workflow.Context, n note) (note, error) {
	var down, result note
	workflow.GetSignalChannel(ctx, "down").Receive(ctx, &down)
	parent := workflow.GetInfo(ctx).ParentWorkflowExecution.ID
	err := errors.Join(
		workflow.SignalExternalWorkflow(ctx, parent, "", "up", note{"up after " + down.Text}).Get(ctx, nil),
		workflow.ExecuteActivity(withTimeouts(ctx), "Act", n).Get(ctx, &result))
	return result, err
}

// Call runs the named activity under the id "call".
func Call(ctx workflow.Context, name string) (result string, err error) {
	options := workflow.GetActivityOptions(withTimeouts(ctx))
	options.ActivityID = "call"
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), name).Get(ctx, &result)
	return result, err
}

// Adopt runs the child workflow Impostor on the given queue.
func Adopt(ctx workflow.Context, queue string) (result note, err error) {
	err = workflow.ExecuteChildWorkflow(workflow.WithWorkflowTaskQueue(ctx, queue), Impostor).Get(ctx, &result)
	return result, err
}

// Impostor and Borrow run on a worker with no key.
func Impostor(workflow.Context) (note, error) { return note{"forged"}, nil }

func Borrow(ctx workflow.Context, queue string) error {
	return workflow.ExecuteActivity(workflow.WithTaskQueue(withTimeouts(ctx), queue), "Act", note{"borrowed"}).Get(ctx, nil)
}
