package chaos

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// bench is where agents and tools leave their side effects. Each connects to it and stays connected
// while it lives, so it also knows which processes are left.
type bench struct {
	port int

	mu       sync.Mutex
	visits   []*visit
	releases map[string]chan struct{}
}

// visit is one agent, or one run of the tool for a task.
type visit struct {
	task, project string
	pid           int
	gone          bool
}

// anAgent stands where a tool names its task.
const anAgent = "agent"

func openBench(t *testing.T) *bench {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	b := &bench{port: listener.Addr().(*net.TCPAddr).Port, releases: map[string]chan struct{}{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.serve(conn)
		}
	}()
	return b
}

// extension makes each Pi of a project visit.
func (b *bench) extension(project string) string {
	return fmt.Sprintf(`import { connect } from "node:net";
globalThis.visited ??= connect(%d, "127.0.0.1").on("error", () => {}).unref().write("%s %s " + process.pid + "\n");
export default function () {}
`, b.port, anAgent, project)
}

// command visits, and runs until the task is released.
func (b *bench) command(task string) string {
	return fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/%d; echo %s ${PWD##*/} $$ >&3; read -u 3`, b.port, task)
}

func (b *bench) serve(conn net.Conn) {
	defer conn.Close()
	v, lines := new(visit), bufio.NewReader(conn)
	if _, err := fmt.Fscanln(lines, &v.task, &v.project, &v.pid); err != nil {
		return
	}
	b.mu.Lock()
	b.visits = append(b.visits, v)
	b.mu.Unlock()
	gone := make(chan struct{})
	go func() {
		select {
		case <-b.gate(v.task):
			fmt.Fprintln(conn)
		case <-gone:
		}
	}()
	_, _ = io.Copy(io.Discard, lines)
	close(gone)
	b.mu.Lock()
	defer b.mu.Unlock()
	v.gone = true
}

func (b *bench) gate(task string) chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.releases[task] == nil {
		b.releases[task] = make(chan struct{})
	}
	return b.releases[task]
}

func (b *bench) release(task string) { close(b.gate(task)) }

func (b *bench) all() []visit {
	b.mu.Lock()
	defer b.mu.Unlock()
	visits := make([]visit, len(b.visits))
	for i, v := range b.visits {
		visits[i] = *v
	}
	return visits
}

func (b *bench) called(task string) bool {
	return slices.ContainsFunc(b.all(), func(v visit) bool { return v.task == task })
}

func (b *bench) living() []visit {
	return slices.DeleteFunc(b.all(), func(v visit) bool { return v.gone })
}

// strays are the tools that still run, and every agent of a project but its newest.
func (b *bench) strays() (strays []visit) {
	living := b.living()
	for i, v := range living {
		if v.task != anAgent || slices.ContainsFunc(living[i+1:], func(next visit) bool { return next.task == anAgent && next.project == v.project }) {
			strays = append(strays, v)
		}
	}
	return strays
}
