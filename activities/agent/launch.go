package agent

import (
	"slices"

	"github.com/wxflow/wxflow/activities/agent/internal/pifiles"
)

// resolved is the one form of a launch that is stored and compared.
func (l Launch) resolved() (_ Launch, err error) {
	if l.Cwd, err = pifiles.RealDir(l.Cwd); err != nil {
		return l, err
	}
	l.Tools = slices.Compact(slices.Sorted(slices.Values(l.Tools)))
	return l, checkToolNames(l.Tools)
}

func (l Launch) equal(other Launch) bool {
	return l.Session == other.Session && l.Cwd == other.Cwd && l.Trust == other.Trust && slices.Equal(l.Tools, other.Tools)
}

// Serving describes the project's agent, if there is one, and says whether it runs just as launch says. Any other, Start would replace.
func (p *Pool) Serving(project string, launch Launch) (Info, bool) {
	a, gone := p.live(project)
	if gone != nil {
		return Info{}, false
	}
	launch, invalid := launch.resolved()
	info, running := a.info(), a.Launch
	running.Session = info.Session // an extension may have switched it
	return info, invalid == nil && running.equal(launch)
}
