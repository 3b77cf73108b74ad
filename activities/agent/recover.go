package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wxflow/wxflow/activities/agent/internal/proc"
)

// retention is how long marks, and dead agents with runs that nobody forgot, are kept.
// A mark also lasts as long as any agent that could be given its prompt again.
const retention = 30 * 24 * time.Hour

func (p *Pool) agentsDir() string { return filepath.Join(p.options.Dir, "agents") }

// recover takes up what earlier pools left.
func (p *Pool) recover() error {
	if err := p.loadEpoch(); err != nil {
		return err
	}
	entries, err := os.ReadDir(p.agentsDir())
	if err != nil {
		return storageError(err)
	}
	var found []*instance
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		f := folder(filepath.Join(p.agentsDir(), entry.Name()))
		var m manifest
		err := f.read(manifestFile, &m)
		if m.Version > formatVersion {
			return fmt.Errorf("a newer wxflow started the agent in %s; run that version", f)
		}
		if err == nil && m.OrphanAfter < time.Second {
			err = errGarbled
		}
		var a *instance
		if err == nil {
			a, err = p.attach(f, m)
		}
		if errors.Is(err, errGarbled) || errors.Is(err, fs.ErrNotExist) {
			p.options.Log.Warn().Err(err).AnErr("cleanup", f.discard()).Str("instance", f.instance()).Msg("half-started or damaged agent discarded")
			continue
		}
		if err != nil {
			return fmt.Errorf("attach to the agent in %s: %w", f, err)
		}
		found = append(found, a)
	}
	slices.SortFunc(found, func(a, b *instance) int { return a.Started.Compare(b.Started) })
	for _, a := range found {
		if !a.Process.Alive() {
			<-a.exited
		}
		a.refresh()
		if replaced := p.adopt(a); replaced != nil && replaced.Process.Alive() {
			p.tasks.Go(func() { p.retire(p.ctx, replaced) })
		}
	}
	return nil
}

// loadEpoch names the stretch of time over which no mark can have been lost:
// it ends when the machine restarts or the folder is removed.
func (p *Pool) loadEpoch() error {
	var saved struct {
		Version     int
		Boot, Epoch string
	}
	const name = "epoch.json"
	dir := folder(p.options.Dir)
	err := dir.read(name, &saved)
	if saved.Version > formatVersion {
		return fmt.Errorf("a newer wxflow wrote %s; run that version", dir)
	}
	if err == nil && saved.Boot == proc.BootID() {
		p.epoch = saved.Epoch
		return nil
	}
	p.epoch = randomName()
	saved.Version, saved.Boot, saved.Epoch = formatVersion, proc.BootID(), p.epoch
	return dir.write(name, saved)
}

func randomName() string { return strings.ToLower(rand.Text()[:8]) }

func (p *Pool) newInstance() string {
	return p.epoch + "." + strconv.FormatInt(time.Now().Unix(), 36) + "." + randomName()
}

// remembers reports whether every mark that this instance made is still there.
func (p *Pool) remembers(instance string) bool {
	rest, sameEpoch := strings.CutPrefix(instance, p.epoch+".")
	stamp, _, _ := strings.Cut(rest, ".")
	started, err := strconv.ParseInt(stamp, 36, 64)
	return sameEpoch && err == nil && time.Since(time.Unix(started, 0)) < retention
}

func (p *Pool) pruneDaily() {
	for {
		limit := time.Now().Add(-retention)
		marksBefore := limit
		for _, a := range p.all() {
			lease, err := os.Stat(a.folder.path(leaseFile))
			if err == nil && lease.ModTime().Before(limit) && !a.Process.Alive() {
				p.drop(a)
			} else if a.Started.Before(marksBefore) {
				marksBefore = a.Started
			}
		}
		p.marks.prune(marksBefore)
		select {
		case <-time.After(24 * time.Hour):
		case <-p.ctx.Done():
			return
		}
	}
}
