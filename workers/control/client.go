package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/wxflow/wxflow/workers/config"
)

var (
	// ErrNoWorker is certain: the worker's lock is free.
	ErrNoWorker = errors.New("no worker is running; start one with `wxflow worker` or `wxflow start`")
	// ErrNoAnswer means that a worker holds the lock, and may or may not have acted on the request.
	ErrNoAnswer = errors.New("the worker does not answer; it may be starting or stopping, so try again, or see `wxflow logs`")
	// ErrOtherFolders means that the worker on this data reads its config or keeps its state elsewhere.
	ErrOtherFolders = errors.New("the worker uses other folders than this command; give both the same WXFLOW_HOME and XDG variables")
)

// Do makes the call on the worker that owns the folders' data.
func (c Call[In, Out]) Do(ctx context.Context, folders config.Folders, in In) (Out, error) {
	var out Out
	socket, err := findSocket(folders)
	if err != nil {
		return out, err
	}
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://worker/"+c.name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	response, err := client.Do(request)
	if err != nil {
		return out, unanswered(ctx)
	}
	defer response.Body.Close()

	var answer reply[Out]
	switch {
	case response.StatusCode == http.StatusNotFound:
		return out, fmt.Errorf("the running worker is too old for this %q request; restart it", c.name)
	case json.NewDecoder(response.Body).Decode(&answer) != nil:
		return out, unanswered(ctx)
	case answer.Error != "":
		return out, errors.New(answer.Error)
	}
	return answer.Result, nil
}

// unanswered does not blame the worker for a caller's Ctrl-C.
func unanswered(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return ErrNoAnswer
}

type reply[Out any] struct {
	Result Out    `json:"result"`
	Error  string `json:"error,omitempty"`
}
