package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/blang/semver/v4"
	"github.com/rs/zerolog"

	"github.com/wxflow/wxflow/activities/agent/internal/pifiles"
	"github.com/wxflow/wxflow/activities/agent/internal/rpc"
)

const (
	oldestPi   = "1.4.0"
	oldestNode = "22.19.0"
)

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Report is what a project's agent would find if it started now.
type Report struct {
	PiVersion      string
	NodeVersion    string // empty if PATH has none, as with a self-contained Pi
	Model          Model  // what a new session would use; zero if there is none
	Default        Model  // what the settings ask for; zero if they name none
	HasCredentials bool   // for Model
	FellBack       bool   // Default is unknown or has no credentials, and Pi would silently use Model
	Trusted        bool
	Skipped        []string // the project's resources that Pi leaves out for lack of trust
	Declined       []string // as in Info
}

// Check starts Pi as a worker would, but with no session, and asks no model anything.
// On an error the report has what was learnt before it.
func Check(ctx context.Context, program string, env []string, cwd string, trust bool) (Report, error) {
	var report Report
	cwd, err := pifiles.RealDir(cwd)
	if err != nil {
		return report, err
	}
	dir, err := os.MkdirTemp("", "wxflow-check-")
	if err != nil {
		return report, storageError(err)
	}
	defer os.RemoveAll(dir)
	p, err := Open(Options{Dir: dir, Program: program, Env: env, Log: zerolog.Nop()})
	if err != nil {
		return report, err
	}
	defer p.Close()
	if err := report.findVersions(ctx, program, p.env); err != nil {
		return report, err
	}
	n, err := p.spawn("check", Launch{Cwd: cwd, Trust: trust}, "--no-session")
	if err != nil {
		return report, err
	}
	a, state, err := p.boot(ctx, n)
	if err != nil {
		return report, err
	}
	defer p.retire(ctx, a)
	available, err := request[rpc.Lists](ctx, a, rpc.Command{Type: "get_available_models"})
	info := a.info()
	settings := p.env.Settings(cwd, info.Trusted)
	report.Model, report.Trusted, report.Declined = modelOf(state.Model), info.Trusted, info.Declined
	report.HasCredentials = slices.Contains(available.Models, state.Model)
	if settings.DefaultModel != "" {
		report.Default = Model{Provider: settings.DefaultProvider, ID: settings.DefaultModel}
		report.FellBack = report.HasCredentials &&
			(state.Model.ID != settings.DefaultModel || state.Model.Provider != cmp.Or(settings.DefaultProvider, state.Model.Provider))
	}
	if !info.Trusted {
		report.Skipped = pifiles.GatedResources(cwd)
	}
	return report, err
}

func (r *Report) findVersions(ctx context.Context, program string, env pifiles.Env) error {
	if node, found := findProgram("node", env); found {
		r.NodeVersion, _ = versionOf(ctx, node, env)
	}
	pi, found := findProgram(cmp.Or(program, "pi"), env)
	if !found {
		return ErrNoPi
	}
	var err error
	r.PiVersion, err = versionOf(ctx, pi, env)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && older(r.NodeVersion, oldestNode):
		return fmt.Errorf("Pi needs Node.js %s or newer, and PATH has %s; install a newer one", oldestNode, cmp.Or(r.NodeVersion, "none"))
	case err != nil:
		return fmt.Errorf("Pi does not run (%w); install it again with: %s", err, InstallCommand)
	case older(r.PiVersion, oldestPi):
		return fmt.Errorf("Pi %s is older than %s; update it with: %s", r.PiVersion, oldestPi, InstallCommand)
	}
	return nil
}

func versionOf(ctx context.Context, program string, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &complaint, time.Second
	output, err := cmd.Output()
	version := versionPattern.Find(output)
	if err != nil || version == nil {
		return "", fmt.Errorf("%s --version gave no version: %s", program, gist(complaint.Bytes()))
	}
	return string(version), nil
}

// older counts a missing version as older than any.
func older(version, than string) bool {
	found, _ := semver.Parse(version)
	return found.LT(semver.MustParse(than))
}
