package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"
)

// attention is how a workflow that decides by the ledger knows when to look at it again.
type attention struct {
	// stirred says that the ledger may have changed since the last look.
	stirred bool
	alarms  []time.Time
}

// alarmSlack keeps the clocks' small differences from setting a new timer at each look.
const alarmSlack = 100 * time.Millisecond

// wakeIn has the workflow look again by then. An earlier alarm will do, since every look sets its alarms anew.
func (a *attention) wakeIn(ctx workflow.Context, wait time.Duration, why string) {
	at := workflow.Now(ctx).Add(wait)
	if slices.ContainsFunc(a.alarms, at.Add(alarmSlack).After) {
		return
	}
	a.alarms = append(a.alarms, at)
	timer := workflow.NewTimerWithOptions(ctx, wait, workflow.TimerOptions{Summary: why})
	workflow.Go(ctx, func(ctx workflow.Context) {
		_ = timer.Get(ctx, nil) // it fails only when the workflow is cancelled
		a.alarms, a.stirred = slices.DeleteFunc(a.alarms, at.Equal), true
	})
}

func (a *attention) awaitStir(ctx workflow.Context) error {
	return workflow.Await(ctx, func() bool { return a.stirred })
}

// waitOut says whether a stir cut the wait short.
func (a *attention) waitOut(ctx workflow.Context, wait time.Duration, why string) (stirred bool, err error) {
	if wait <= 0 {
		return false, nil
	}
	return awaitWithin(ctx, wait, why, func() bool { return a.stirred })
}

// awaitWithin says whether the condition came true within the limit, of which 0 is none.
func awaitWithin(ctx workflow.Context, limit time.Duration, why string, condition func() bool) (met bool, err error) {
	if limit == 0 {
		err = workflow.Await(ctx, condition)
		return err == nil, err
	}
	timed, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	return workflow.AwaitWithOptions(timed, workflow.AwaitOptions{Timeout: limit, TimerOptions: workflow.TimerOptions{Summary: why}}, condition)
}
