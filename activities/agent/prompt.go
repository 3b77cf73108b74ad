package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
)

const largestImage = 100 << 20

// Prompt hands a prompt to an agent as a new run, and does not wait for Pi to take it.
// However often it is called for one run, the prompt runs at most once. While another run
// is open, the new one ends as Refused. After ErrGone, Next tells what became of the run.
func (p *Pool) Prompt(ctx context.Context, project, instance, run string, prompt Prompt) error {
	a, err := p.liveInstance(project, instance)
	if err != nil {
		return err
	}
	return p.handOver(ctx, a, run, keyOf(project, run), prompt)
}

func (p *Pool) liveInstance(project, instance string) (*instance, error) {
	a, err := p.live(project)
	if err == nil && a.folder.instance() != instance {
		return nil, ErrGone
	}
	return a, err
}

func (p *Pool) handOver(ctx context.Context, a *instance, id, key string, prompt Prompt) error {
	if holder, err := p.marks.holder(key); err != nil || holder != "" {
		return err
	}
	known := false
	err := p.withRun(a.Project, id, func(*instance, *run) error {
		known = true
		return nil
	})
	if err != nil || known {
		return err
	}
	claim, err := newClaim(prompt)
	if err != nil {
		return err
	}
	isCommand, err := a.firesCommand(ctx, prompt)
	if err != nil {
		return err
	}
	return a.locked(func() error {
		open := decision{Kind: "open", Run: id, Key: key}
		switch holder, err := p.marks.holder(key); {
		case err != nil || holder != "" || a.history.byID(id) != nil:
			return err
		case a.history.Exited:
			return ErrGone
		case isCommand:
			return a.openCommand(open, prompt.Text)
		}
		if err := a.folder.write(key+claimSuffix, claim); err != nil {
			return err
		}
		return a.decide(open)
	})
}

// firesCommand reports whether Pi would give the text to an extension's command.
// It does so before any input hook, so such a text cannot travel as a claim.
func (a *instance) firesCommand(ctx context.Context, prompt Prompt) (bool, error) {
	if !prompt.Command {
		return false, nil
	}
	sources, err := a.commandSources(ctx, prompt.Text)
	return slices.Contains(sources, fromExtension), err
}

// openCommand marks the prompt as taken before it writes it, and never writes it again.
func (a *instance) openCommand(open decision, text string) error {
	if holder, err := a.marks.seal(open.Key, a.folder.instance()); err != nil || holder != a.folder.instance() {
		return err
	}
	open.Command = true
	if err := a.store(open); err != nil {
		return err
	}
	a.read()
	if r := a.history.byID(open.Run); r != nil && r.Phase == offered {
		// If this write fails, the run ends as any other whose agent is gone.
		_ = a.send(
			rpc.Command{Type: "prompt", ID: commandID(forPrompt, open.Key), Message: text},
			rpc.Ping(commandID(forReceipt, open.Key)),
		)
	}
	a.catchUp()
	return nil
}

// Steer adds a message to a run that is under way, at most once for each id. It waits while the run
// has not yet reached the model. If taken is false, the run is over and the message will never be used.
func (p *Pool) Steer(ctx context.Context, project, instance, run, id string, prompt Prompt) (taken bool, err error) {
	key := keyOf(project, run, id)
	holder, err := p.marks.holder(key)
	if err != nil {
		return false, err
	}
	if holder == "" {
		a, err := p.liveInstance(project, instance)
		if err == nil {
			err = a.steer(ctx, run, key, prompt)
		}
		if err != nil && !errors.Is(err, ErrGone) {
			return false, err
		}
		if holder, err = p.marks.seal(key, withdrawn); err != nil {
			return false, err
		}
	}
	return holder != withdrawn, nil
}

func (a *instance) steer(ctx context.Context, id, key string, prompt Prompt) error {
	claim, err := newClaim(prompt)
	if err != nil {
		return err
	}
	over := func() bool {
		r := a.history.byID(id)
		return r == nil || r.Phase == ended || r.Aborting
	}
	err = a.wait(ctx, func() bool {
		if !over() && a.history.Working == id {
			claim.Period = a.history.Period
		}
		return over() || claim.Period != 0
	})
	if err != nil || claim.Period == 0 {
		return err
	}
	if err := a.locked(func() error { return a.folder.write(key+claimSuffix, claim) }); err != nil {
		return err
	}
	defer os.Remove(a.folder.path(key + claimSuffix))
	command := nameClaim(forSteer, key)
	command.StreamingBehavior = "steer"
	record, err := a.exchange(ctx, command)
	if note, ok := record.Note(); ok && note.Kind == "failed" {
		return fmt.Errorf("Pi could not take the message (%s); send it again", note.Text)
	}
	return err
}

func newClaim(prompt Prompt) (rpc.Claim, error) {
	claim := rpc.Claim{Text: prompt.Text, Literal: !prompt.Command}
	if strings.TrimSpace(prompt.Text) == "" && len(prompt.Images) == 0 {
		return claim, fmt.Errorf("%w: it is empty; add a text or an image", ErrBadPrompt)
	}
	for _, path := range prompt.Images {
		image, err := describeImage(path)
		if err != nil {
			return claim, fmt.Errorf("%w: %w; send another image", ErrBadPrompt, err)
		}
		claim.Images = append(claim.Images, image)
	}
	return claim, nil
}

func describeImage(path string) (rpc.Image, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return rpc.Image{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return rpc.Image{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > largestImage {
		return rpc.Image{}, fmt.Errorf("%s is not a file of at most %d MiB", path, largestImage>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return rpc.Image{}, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	return rpc.Image{Path: path, MimeType: http.DetectContentType(head)}, err
}
