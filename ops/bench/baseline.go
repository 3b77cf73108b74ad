package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// barePi is the baseline: Pi over plain pipes, with a session on disk and nothing else.
type barePi struct {
	rig *rig
	cmd *exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
}

func (r *rig) startPi() *barePi {
	pi := &barePi{rig: r, cmd: exec.CommandContext(r.ctx, "pi", "--mode", "rpc")}
	pi.cmd.Env, pi.cmd.Dir = r.Env, r.Dir
	pi.in, pi.out = must(pi.cmd.StdinPipe()), json.NewDecoder(must(pi.cmd.StdoutPipe()))
	check(pi.cmd.Start())
	r.cleanup = append(r.cleanup, pi.stop)
	return pi
}

func (pi *barePi) turn() time.Duration {
	return pi.ask(map[string]string{"type": "prompt", "message": pi.rig.prompt()}, "agent_settled")
}

// ask times a command until Pi writes a record of the awaited type.
func (pi *barePi) ask(command map[string]string, awaited string) time.Duration {
	began := time.Now()
	check(json.NewEncoder(pi.in).Encode(command))
	for {
		var record struct{ Type, Error string }
		switch check(pi.out.Decode(&record)); {
		case record.Error != "":
			check(fmt.Errorf("Pi: %s", record.Error))
		case record.Type == awaited:
			return time.Since(began)
		}
	}
}

func (pi *barePi) stop() {
	_ = pi.in.Close()
	_ = pi.cmd.Wait() // it may have been stopped before
}

// piFromNothing times Pi's own start and first answer.
func (r *rig) piFromNothing() time.Duration {
	began := time.Now()
	pi := r.startPi()
	defer pi.stop()
	pi.turn()
	return time.Since(began)
}
