package wecomsim

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRobotDeparturesAreViolations(t *testing.T) {
	sim := Start()
	defer sim.Close()
	socket, _, err := websocket.Dial(t.Context(), sim.RobotURL(), nil)
	require.NoError(t, err)
	defer func() { _ = socket.CloseNow() }()
	violations := 0
	for _, step := range []struct{ frame, violation string }{
		{`{"cmd":"ping","headers":{"req_id":"ping_1"}}`, "before the login"},
		{`{"cmd":"aibot_subscribe","headers":{"req_id":"aibot_subscribe_1"},"body":{"botid":"x"}}`, "malformed"},
		{`{"cmd":"aibot_subscribe","headers":{"req_id":"aibot_subscribe_2"},"body":{"bot_id":"` + BotID + `","secret":"` + Secret + `"}}`, ""},
		{`{"cmd":"ping","headers":{"req_id":"ping_2"}}`, ""},
		{`{"cmd":"ping","headers":{"req_id":"ping_2"}}`, "new req_id"},
		{`{"cmd":"ping"}`, "with a req_id"},
		{`{"cmd":"aibot_send_msg","headers":{"req_id":"aibot_send_msg_1"},"body":{"chatid":"a","msgtype":"text"}}`, "not Markdown"},
		{`{"cmd":"aibot_respond_msg","headers":{"req_id":"r"},"body":{"msgtype":"stream","stream":{"id":"s","content":"x"}}}`, "finished stream"},
	} {
		require.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(step.frame)))
		_, answer, err := socket.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, step.violation == "", strings.Contains(string(answer), `"errcode":0`), step.frame)
		if step.violation != "" {
			violations++
			require.Len(t, sim.Snapshot().Violations, violations)
			assert.Contains(t, sim.Snapshot().Violations[violations-1], step.violation)
		}
	}
}

func TestWebhookDeparturesAreViolations(t *testing.T) {
	sim := Start()
	defer sim.Close()
	posts := [][2]string{
		{"text/plain", `{"msgtype":"text","text":{"content":"x"}}`},
		{"application/json", `{"msgtype":"markdown","text":{"content":"x"}}`},
		{"application/json", `{"msgtype":"text","text":{"content":"x"},"extra":1}`},
		{"application/json", `{"msgtype":"text","text":{"content":"` + strings.Repeat("信", 683) + `"}}`},
	}
	for _, post := range posts {
		response, err := http.Post(sim.WebhookURL(), post[0], strings.NewReader(post[1]))
		require.NoError(t, err)
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		assert.Equal(t, http.StatusOK, response.StatusCode)
		assert.Contains(t, string(answer), `"errcode":40058`)
	}
	assert.Len(t, sim.Snapshot().Violations, len(posts))
	assert.Empty(t, sim.Snapshot().Delivered)
}
