package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/wxflow/wxflow/activities/ledger"
)

// Delivery sends a recipient's bubbles that no turn or project is sending: a released backlog, a broadcast,
// what a crash left queued, or what waits for the network. It ends when none is queued.
// Each attempt is a new decision, made only when the last one certainly delivered nothing.
func Delivery(ctx workflow.Context, to ledger.Recipient) error {
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		if stalled, err := run(ctx, do.Flush, to); err != nil || !stalled {
			return err
		}
		if err := workflow.Sleep(ctx, pause); err != nil {
			return err
		}
		if hasLongHistory(ctx) {
			return workflow.NewContinueAsNewError(ctx, Delivery, to)
		}
	}
}
