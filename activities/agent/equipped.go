package agent

import "slices"

// Equipped says whether the project's agent is up with just these optional tools. If not, Start replaces it.
func (p *Pool) Equipped(project string, tools []string) bool {
	a, err := p.live(project)
	return err == nil && slices.Equal(a.Launch.Tools, slices.Compact(slices.Sorted(slices.Values(tools))))
}
