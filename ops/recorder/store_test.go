//go:build record

package recorder

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/wxflow/wxflow/workers/config"
	"github.com/wxflow/wxflow/workers/signing"
	"github.com/wxflow/wxflow/workflows"
)

// store makes the folder appear whole or not at all, since a folder that exists is never recorded again.
func (s *take) store(folder string) {
	temporal, private := s.Operator(), s.private()
	require.NoError(s.T, os.MkdirAll(stored, 0o755))
	draft, err := os.MkdirTemp(filepath.Dir(stored), ".recording-")
	require.NoError(s.T, err)
	defer os.RemoveAll(draft)
	runs := s.runs(temporal)
	require.NotEmpty(s.T, runs, "the scenario ran no workflow")
	for i, run := range runs {
		recorded := s.historyOf(temporal, run)
		if len(recorded.Events) == 0 {
			continue
		}
		require.NoError(s.T, scrub(recorded))
		plain, err := proto.Marshal(recorded)
		require.NoError(s.T, err)
		for what, text := range private {
			require.False(s.T, bytes.Contains(plain, []byte(text)), "the history of %s holds %s", run.GetExecution().GetWorkflowId(), what)
		}
		name := fmt.Sprintf("%02d-%s%s", i+1, run.GetType().GetName(), Suffix)
		require.NoError(s.T, os.WriteFile(filepath.Join(draft, name), s.pack(recorded), 0o644))
	}
	require.NoError(s.T, os.Chmod(draft, 0o755))
	require.NoError(s.T, os.Rename(draft, folder))
}

// runs lists our workflows, oldest first. The server's list lags but keeps order, so it is whole once it shows a workflow started now.
func (s *take) runs(temporal client.Client) []*workflow.WorkflowExecutionInfo {
	ctx := s.Context()
	marker, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "nobody"}, "Marker")
	require.NoError(s.T, err)
	for ask := time.Tick(50 * time.Millisecond); ; <-ask {
		listed, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000})
		require.NoError(s.T, err)
		runs := listed.GetExecutions()
		if slices.ContainsFunc(runs, func(run *workflow.WorkflowExecutionInfo) bool {
			return run.GetExecution().GetRunId() == marker.GetRunID()
		}) {
			slices.SortFunc(runs, func(a, b *workflow.WorkflowExecutionInfo) int {
				return a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime())
			})
			return slices.DeleteFunc(runs, func(run *workflow.WorkflowExecutionInfo) bool { return !workflows.Knows(run.GetType().GetName()) })
		}
	}
}

// historyOf leaves out a last step that no worker has finished, which a replay would try to make.
func (s *take) historyOf(temporal client.Client, run *workflow.WorkflowExecutionInfo) *history.History {
	var events []*history.HistoryEvent
	finished, stepping := 0, true
	all := temporal.GetWorkflowHistory(s.Context(), run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for all.HasNext() {
		event, err := all.Next()
		require.NoError(s.T, err)
		switch events = append(events, event); event.GetEventType() {
		case enums.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED:
			stepping = true
		case enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED:
			stepping = false
		}
		if !stepping {
			finished = len(events)
		}
	}
	return &history.History{Events: events[:finished]}
}

// scrub takes out the host name, which is in each client's identity and in a worker's sticky queue. Replay reads neither.
func scrub(recorded *history.History) error {
	return protorange.Range(recorded.ProtoReflect(), func(path protopath.Values) error {
		message, isMessage := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !isMessage {
			return nil
		}
		if queue, is := message.Interface().(*taskqueue.TaskQueue); is && queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
			queue.Name = "sticky"
		}
		if identity := message.Descriptor().Fields().ByName("identity"); identity != nil {
			message.Clear(identity)
		}
		return nil
	})
}

// private is what no history may hold, by what to call it.
func (s *take) private() map[string]string {
	host, err := os.Hostname()
	require.NoError(s.T, err)
	checkout, err := filepath.Abs("../..")
	require.NoError(s.T, err)
	found := map[string]string{
		"a client's identity": "@" + host, "a sticky queue": host + ":", "the checkout's path": checkout + "/",
		"the server's token": signing.FixedKey(KeySeed).Derive("embedded server"),
	}
	if home := strings.TrimSuffix(os.Getenv("HOME"), "/"); home != "" && home != "/tmp" {
		found["the home folder"] = home + "/"
	}
	registry, err := config.LoadRegistry(s.Folders)
	require.NoError(s.T, err)
	for _, account := range registry.Accounts {
		credentials, err := config.LoadCredentials(s.Folders, account.BotID)
		require.NoError(s.T, err)
		found[account.Name+"'s login"] = credentials.Token
		if token := s.WeChat.Phone(account.Name).ContextToken(); token != "" {
			found[account.Name+"'s context token"] = token
		}
	}
	return found
}

func (s *take) pack(recorded *history.History) []byte {
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(recorded)
	require.NoError(s.T, err)
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	require.NoError(s.T, err)
	_, err = packer.Write(text)
	require.NoError(s.T, err)
	require.NoError(s.T, packer.Close())
	return packed.Bytes()
}
