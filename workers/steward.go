package workers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/workflows"
)

// round is how often the steward looks, and how long it leaves new work to the usual way.
const round = time.Second

// steward makes sure that all unfinished work in the ledger has a workflow on it, whatever was lost:
// a signal, a workflow, or all of Temporal's data. It decides nothing else.
type steward struct {
	w *process
	// chores paces what it has been doing, by name. One that is no longer needed is forgotten.
	chores  map[string]*chore
	failing bool
}

type chore struct {
	next   time.Time
	pause  time.Duration
	needed bool
}

func newSteward(w *process) *steward { return &steward{w: w, chores: map[string]*chore{}} }

func (s *steward) run() {
	for settled := time.Now(); ; settled = time.Now().Add(-round) {
		err := s.makeRound(settled)
		if s.w.life.Err() != nil {
			return
		}
		if err != nil && !s.failing {
			s.w.Log.Warn().Err(err).Msg("work is waiting; it is kept, and will be taken up again")
		}
		s.failing = err != nil
		if !sleep(s.w.life, round) {
			return
		}
	}
}

// makeRound looks after what was already there at the given time.
func (s *steward) makeRound(settled time.Time) error {
	var overdue []string
	var turns []ledger.Turn
	var unsent []ledger.Recipient
	var projects []ledger.Project
	if err := s.w.ledger.Read(func(tx *ledger.Tx) {
		overdue, turns, unsent, projects = tx.Overdue(settled), tx.AllUnfinished(), tx.Unsent(), tx.Projects()
	}); err != nil {
		return err
	}

	var errs []error
	do := func(name string, longestPause time.Duration, work func() error) {
		if errors.Join(errs...) == nil && s.due(name, longestPause) {
			if err := work(); err != nil {
				errs = append(errs, err)
				delete(s.chores, name)
			}
		}
	}
	for _, to := range unsent {
		if !s.w.bridge.Outbox.Sending(to) {
			do("deliver/"+to.Channel+"/"+to.Address, 4*round, func() error { return errors.Join(s.evict(s.w.scope.Delivery(to)), s.w.deliver(to)) })
		}
	}
	roster := s.w.roster()
	for _, project := range projects {
		own := slices.DeleteFunc(slices.Clone(turns), func(t ledger.Turn) bool { return t.Project != project.ID })
		for _, turn := range own {
			if turn.Running() && turn.StartedAt.Before(settled) {
				do("turn/"+turn.ID, round, func() error { return s.checkTurn(project, turn) })
			}
		}
		_, configured := roster.Projects[project.ID]
		switch {
		case slices.Contains(overdue, project.ID) || len(own) > 0 && !slices.ContainsFunc(own, ledger.Turn.Running):
			do("wake/"+project.ID, 16*round, func() error { return errors.Join(s.evict(s.w.scope.Project(project)), s.w.wake(project.ID, "")) })
		case len(own) > 0:
		case !configured:
			errs = append(errs, s.forget(project))
		case project.Active != "" && roster.Settings.IdleTimeout > 0: // the idle timer needs a workflow to live in
			do("idle/"+project.ID, time.Minute, func() error { return s.revive(project) })
		}
	}
	maps.DeleteFunc(s.chores, func(_ string, c *chore) bool { return !c.needed })
	for _, c := range s.chores {
		c.needed = false
	}
	return errors.Join(errs...)
}

// due is true at once for a new chore, and then at pauses that double.
func (s *steward) due(name string, longestPause time.Duration) bool {
	c := s.chores[name]
	if c == nil {
		c = &chore{pause: round / 2}
		s.chores[name] = c
	}
	if c.needed = true; time.Now().Before(c.next) {
		return false
	}
	c.next, c.pause = time.Now().Add(c.pause), min(2*c.pause, longestPause)
	return true
}

// checkTurn takes up a turn that has lost its workflow. If someone ended that workflow, they meant the turn to stop.
func (s *steward) checkTurn(project ledger.Project, turn ledger.Turn) error {
	state, err := s.inspect(s.w.scope.Turn(project, turn.ID))
	if err != nil || state == running {
		return err
	}
	if err := s.w.ledger.Write(func(tx *ledger.Tx) {
		if state == closed {
			tx.StopTurn(turn.ID, ledger.StopTerminated)
		}
		turn, _ = tx.Turn(turn.ID)
	}); err != nil || !turn.Running() {
		return err
	}
	return signalProject(s.w, project.ID, workflows.RecheckSignal, workflows.Recheck{Turn: turn.ID, Closed: state == closed})
}

func (s *steward) revive(project ledger.Project) error {
	if state, err := s.inspect(s.w.scope.Project(project)); err != nil || state == running {
		return err
	}
	return s.w.wake(project.ID, "")
}

// forget drops a deleted project once its halt is through.
func (s *steward) forget(project ledger.Project) error {
	return s.w.ledger.Write(func(tx *ledger.Tx) {
		if _, configured := s.w.roster().Projects[project.ID]; !configured && len(tx.Pending(project.ID, false, 1)) == 0 {
			tx.ForgetProject(project.ID)
		}
	})
}

type workflowState int

const (
	missing workflowState = iota
	running
	closed
)

// inspect also ends a stranger's workflow that has taken one of our ids, which would otherwise swallow our signals.
func (s *steward) inspect(id string) (workflowState, error) {
	ctx, cancel := context.WithTimeout(s.w.life, callPatience)
	defer cancel()
	described, err := s.w.temporal.client.DescribeWorkflowExecution(ctx, id, "")
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		return missing, nil
	} else if err != nil {
		return missing, err
	}
	info := described.GetWorkflowExecutionInfo()
	ours := described.GetExecutionConfig().GetTaskQueue().GetName() == string(s.w.scope) && workflows.Knows(info.GetType().GetName())
	switch isRunning := info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING; {
	case ours && isRunning:
		return running, nil
	case ours:
		return closed, nil
	case isRunning:
		s.w.Log.Warn().Str("workflow", id).Msg("terminating a stranger's workflow that has one of our ids")
		return missing, s.w.temporal.client.TerminateWorkflow(ctx, id, info.GetExecution().GetRunId(), "this id belongs to wxflow")
	}
	return missing, nil
}

func (s *steward) evict(id string) error {
	_, err := s.inspect(id)
	return err
}

// failOrphanedActivities spares a surviving turn the wait for a heartbeat timeout. It must run before this worker
// takes any task, since until then whatever is marked as started was started by a worker that is gone.
func (w *process) failOrphanedActivities(ctx context.Context) {
	var ids []string
	_ = w.ledger.Read(func(tx *ledger.Tx) { // the timeouts cover every failure here
		for _, turn := range tx.AllUnfinished() {
			if turn.Running() {
				ids = append(ids, w.scope.Turn(tx.Project(turn.Project), turn.ID))
			}
		}
		for _, project := range tx.Projects() {
			if project.Active != "" || len(tx.Pending(project.ID, false, 1)) > 0 {
				ids = append(ids, w.scope.Project(project))
			}
		}
		for _, to := range tx.Unsent() {
			ids = append(ids, w.scope.Delivery(to))
		}
	})
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	for _, id := range ids {
		described, _ := w.temporal.client.DescribeWorkflowExecution(ctx, id, "")
		for _, pending := range described.GetPendingActivities() {
			if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
				_ = w.temporal.client.CompleteActivityByID(ctx, w.temporal.namespace, id, "", pending.GetActivityId(), nil,
					temporal.NewApplicationError("its worker has stopped", "WorkerStopped"))
			}
		}
	}
}
