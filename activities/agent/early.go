package agent

import (
	"context"
	"time"
)

// earlyPatience is how long a process that was begun early waits for its Start.
const earlyPatience = 30 * time.Second

// StartEarly begins the process that a Start on its way will want, if the project has no agent. It does not wait.
// That Start alone makes it the project's agent, and reports whatever goes wrong.
// If none has come when whileWanted returns, as it must once its context ends, the process is killed.
func (p *Pool) StartEarly(project string, launch Launch, whileWanted func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	p.tasks.Go(func() {
		n := p.beginEarly(project, launch)
		if n == nil {
			return
		}
		waiting, cancel := context.WithTimeout(p.ctx, min(earlyPatience, p.options.OrphanAfter/2)) // nobody renews its lease
		defer cancel()
		whileWanted(waiting)
		if done, err := p.change(p.ctx, project); err == nil {
			defer done()
		}
		if p.early.CompareAndDelete(project, n) {
			p.giveUpEarly(n)
		}
	})
}

func (p *Pool) beginEarly(project string, launch Launch) *newborn {
	done, err := p.change(p.ctx, project)
	if err != nil {
		return nil
	}
	defer done()
	_, up := p.Info(project)
	_, begun := p.early.Load(project)
	if launch, err = launch.resolved(); err != nil || up || begun {
		return nil
	}
	n, err := p.begin(project, launch)
	if err != nil {
		return nil
	}
	p.early.Store(project, n)
	return n
}

// takeEarly returns the process that was begun for just this launch, and kills any other. The caller has the right to change.
func (p *Pool) takeEarly(project string, launch Launch) *newborn {
	found, begun := p.early.LoadAndDelete(project)
	if !begun {
		return nil
	}
	n := found.(*newborn)
	if !n.Launch.equal(launch) {
		p.giveUpEarly(n)
		return nil
	}
	return n
}

func (p *Pool) giveUpEarly(n *newborn) {
	defer p.unreserve(n.Project)
	if err := n.discard(); err != nil {
		p.options.Log.Error().Err(err).Str("project", n.Project).Msg("half-started agent not killed")
	}
}
