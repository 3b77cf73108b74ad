package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wxflow/wxflow/activities/agent/internal/pifiles"
	"github.com/wxflow/wxflow/activities/agent/internal/proc"
	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
	"github.com/wxflow/wxflow/activities/agent/internal/spool"
)

//go:embed extension.mjs
var extension []byte

// Pi may install a project's packages as it starts.
const startPatience = 2 * time.Minute

// Start makes sure that the project's agent runs as launch says.
// An agent that differs is released, but only once its successor is up.
func (p *Pool) Start(ctx context.Context, project string, launch Launch) (Info, error) {
	var err error
	if launch.Cwd, err = pifiles.RealDir(launch.Cwd); err != nil {
		return Info{}, err
	}
	launch.Tools = slices.Compact(slices.Sorted(slices.Values(launch.Tools)))
	if err := checkToolNames(launch.Tools); err != nil {
		return Info{}, err
	}
	done, err := p.change(ctx, project)
	if err != nil {
		return Info{}, err
	}
	defer done()
	if a, err := p.live(project); err == nil {
		info, running := a.info(), a.Launch
		if info.Session == launch.Session && running.Cwd == launch.Cwd && running.Trust == launch.Trust && slices.Equal(running.Tools, launch.Tools) {
			return info, nil
		}
	}
	return p.replace(ctx, project, launch)
}

// Restart opens the agent's session in a new process, which reads all settings and extensions afresh.
// If that fails, the error has Pi's reason and the old agent stays.
func (p *Pool) Restart(ctx context.Context, project string) (Info, error) {
	done, err := p.change(ctx, project)
	if err != nil {
		return Info{}, err
	}
	defer done()
	a, err := p.live(project)
	if err != nil {
		return Info{}, err
	}
	launch := a.Launch
	if launch.Session = a.info().Session; launch.Session != a.Launch.Session {
		// A session that an extension made has no file before its first message.
		if err := p.CreateSession(launch.Cwd, launch.Session); err != nil {
			return Info{}, err
		}
	}
	return p.replace(ctx, project, launch)
}

func (p *Pool) replace(ctx context.Context, project string, launch Launch) (Info, error) {
	done, err := p.reserve(project, launch.Session)
	if err != nil {
		return Info{}, err
	}
	defer done()
	path, err := p.env.Sessions(launch.Cwd).Check(launch.Session)
	if err != nil {
		return Info{}, err
	}
	a, state, err := p.boot(ctx, project, launch, "--session", path)
	if err != nil {
		return Info{}, err
	}
	if state.SessionID != launch.Session {
		err = fmt.Errorf("%w: Pi opened another session instead of %s; try again, or use another session", ErrSessionDamaged, path)
	} else {
		err = a.folder.write(manifestFile, a.manifest)
	}
	if err != nil {
		p.abandon(a)
		return Info{}, err
	}
	a.log.Info().Int("pid", a.Process.PID).Str("session", launch.Session).Msg("agent started")
	if replaced := p.adopt(a); replaced != nil {
		p.retire(ctx, replaced)
	}
	return a.info(), nil
}

func (p *Pool) retire(ctx context.Context, a *instance) {
	if err := a.release(ctx); err != nil {
		a.log.Error().Err(err).Msg("replaced agent not released")
	}
}

func (p *Pool) abandon(a *instance) {
	if err := a.kill(); err != nil {
		a.log.Error().Err(err).Msg("half-started agent not killed")
	}
	p.drop(a)
}

// reserve keeps other projects from a session, since Pi does not lock its file.
func (p *Pool) reserve(project, session string) (done func(), err error) {
	done = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.opening, project)
	}
	p.mu.Lock()
	contested := slices.Contains(slices.Collect(maps.Values(p.opening)), session)
	p.opening[project] = session
	p.mu.Unlock()
	if contested || slices.ContainsFunc(p.all(), func(a *instance) bool {
		return a.Project != project && a.Process.Alive() && a.info().Session == session
	}) {
		done()
		return nil, ErrSessionInUse
	}
	return done, nil
}

// boot starts a process and waits until it answers.
func (p *Pool) boot(ctx context.Context, project string, launch Launch, args ...string) (*instance, rpc.State, error) {
	f := folder(filepath.Join(p.agentsDir(), newInstance()))
	m := manifest{Version: formatVersion, Project: project, Launch: launch, Started: time.Now(), OrphanAfter: p.options.OrphanAfter}
	var a *instance
	var err error
	if m.Process, err = p.spawn(f, launch, args); err == nil {
		a, err = p.attach(f, m)
	}
	if err != nil {
		return nil, rpc.State{}, errors.Join(err, f.discard())
	}
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	state, err := request[rpc.State](starting, a, rpc.Command{Type: "get_state"})
	switch {
	case errors.Is(err, ErrGone):
		reason := cmp.Or(f.complaint(), "it gave no reason, so check that the disk has room")
		err = fmt.Errorf("Pi exited as it started (%s); mend that, or run pi in %s to see more", reason, launch.Cwd)
	case err != nil && ctx.Err() == nil && starting.Err() != nil:
		err = fmt.Errorf("Pi did not start within %s; run pi in %s to see what holds it up", startPatience, launch.Cwd)
	case err == nil && a.info().Session == "":
		err = errors.New("Pi did not load wxflow's extension; update Pi with: " + InstallCommand)
	}
	if err != nil {
		p.abandon(a)
		return nil, rpc.State{}, err
	}
	return a, state, nil
}

func (p *Pool) spawn(f folder, launch Launch, args []string) (proc.Process, error) {
	program, found := findProgram(cmp.Or(p.options.Program, "pi"), p.env)
	if !found {
		return proc.Process{}, ErrNoPi
	}
	trust, err := p.trustFlag(launch)
	if err != nil {
		return proc.Process{}, err
	}
	streams, err := p.furnish(f, launch)
	for _, stream := range streams {
		defer stream.Close()
	}
	if err != nil {
		return proc.Process{}, storageError(err)
	}
	cmd := exec.Command(program, append([]string{"--mode", "rpc", "-e", f.path(extensionFile), trust}, args...)...)
	cmd.Dir, cmd.Env = launch.Cwd, append(slices.Clone(p.env), f.marker())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return proc.Process{}, fmt.Errorf("Pi cannot be run (%w); install it again with: %s", err, InstallCommand)
	}
	process := proc.Identify(cmd.Process.Pid)
	go func() { _ = cmd.Wait() }()
	return process, nil
}

// trustFlag honours a stored refusal, which --approve would override.
func (p *Pool) trustFlag(launch Launch) (string, error) {
	if launch.Trust {
		if refused, err := p.env.Refuses(launch.Cwd); err != nil || !refused {
			return "--approve", err
		}
	}
	return "--no-approve", nil
}

// furnish fills a new folder, and returns the process's input, output and error streams.
// Each agent has its own copy of the extension, so that an upgrade changes nothing under it.
func (p *Pool) furnish(f folder, launch Launch) ([]*os.File, error) {
	config := struct {
		Instance      string `json:"instance"`
		Marks         marks  `json:"marks"`
		OrphanAfterMs int64  `json:"orphanAfterMs"`
		Tools         []tool `json:"tools"`
	}{f.instance(), p.marks, p.options.OrphanAfter.Milliseconds(), toolsWith(launch.Tools)}
	err := cmp.Or(
		os.Mkdir(string(f), 0o700),
		os.WriteFile(f.path(extensionFile), extension, 0o600),
		os.WriteFile(f.path(leaseFile), nil, 0o600),
		errors.Unwrap(f.write(configFile, config)),
	)
	if err != nil {
		return nil, err
	}
	input, err := spool.MakeFIFO(f.path(inputFile))
	if err != nil {
		return nil, err
	}
	streams := []*os.File{input}
	for _, name := range []string{spoolFile, errorsFile} {
		stream, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return streams, err
		}
		streams = append(streams, stream)
	}
	return streams, nil
}

// findProgram searches the PATH that Pi will have, which need not be ours.
func findProgram(name string, env pifiles.Env) (string, bool) {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, dir := range filepath.SplitList(env.Get("PATH")) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if _, err := exec.LookPath(candidate); err == nil {
			path, err := filepath.Abs(candidate)
			return path, err == nil
		}
	}
	return "", false
}
