package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/workers/control"
)

// restartPatience is how long a waiting command gives the worker to come back.
const restartPatience = 5 * time.Minute

// conversationCommands are the commands that run the worker or act through it.
func conversationCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		workerCommand(a), statusCommand(a), uiCommand(a), demoCommand(a),
		promptCommand(a), abortCommand(a), historyCommand(a), broadcastCommand(a), outboxCommand(a),
	}
}

// persist makes a call that is safe to repeat, and rides out a restart of the worker once it may have been reached.
func persist[In, Out any](ctx context.Context, a *app, call control.Call[In, Out], in In, reached bool, key string) (out Out, err error) {
	folders, err := a.folders()
	if err != nil {
		return out, err
	}
	for giveUp := time.Now().Add(restartPatience); ; time.Sleep(100 * time.Millisecond) {
		began := time.Now()
		out, err = call.Do(ctx, folders, in)
		reached = reached || errors.Is(err, control.ErrNoAnswer)
		giveUp = giveUp.Add(time.Since(began))
		switch away := errors.Is(err, control.ErrNoAnswer) || errors.Is(err, control.ErrNoWorker); {
		case err != nil && ctx.Err() != nil:
			return out, fmt.Errorf("stopped waiting, which cancels nothing; repeat the command with --id %s to see how it went", key)
		case !away || !reached:
			return out, err
		case time.Now().After(giveUp):
			return out, fmt.Errorf("the worker went away, so the outcome is unknown; start it, and repeat the command with --id %s", key)
		}
	}
}

// visitLedger works with or without a worker. With no ledger yet it does nothing.
func (a *app) visitLedger(visit func(*ledger.Ledger) error) error {
	folders, err := a.folders()
	if err != nil {
		return err
	}
	book, err := ledger.Visit(folders.Data)
	if errors.Is(err, ledger.ErrNone) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(visit(book), book.Close())
}

func isTerminal(stream io.Writer) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
