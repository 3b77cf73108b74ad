package workers

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
)

// Polling is how the worker takes tasks, which the benchmarks' baseline shares. It needs a client dialled with EvenPolls.
func Polling() worker.Options {
	return worker.Options{
		// A task must not wait long for a worker that has died.
		StickyScheduleToStartTimeout: 500 * time.Millisecond,
		// With few pollers, the tasks of busy projects outwait that limit, and each then replays its whole history.
		// Pollers that scale by themselves would wake an idle worker ten times a second.
		MaxConcurrentWorkflowTaskPollers: 16,
		// A send in flight gets to finish, within the 15 s that a service manager allows.
		WorkerStopTimeout: 10 * time.Second,
		// A loaded or suspended machine is no deadlock.
		DeadlockDetectionTimeout: 30 * time.Second,
	}
}

// EvenPolls keeps half of the pollers on each queue. One stale hint of a backlog could park them all on the sticky queue,
// for a minute, while tasks lie on the normal one.
func EvenPolls() grpc.DialOption { return grpc.WithChainUnaryInterceptor(hideBacklog) }

func hideBacklog(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if task, polled := reply.(*workflowservice.PollWorkflowTaskQueueResponse); polled {
		task.BacklogCountHint = 0
	}
	return err
}
