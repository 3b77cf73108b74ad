package wecom

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzIncoming(f *testing.F) {
	f.Add([]byte(`{"cmd":"aibot_msg_callback","body":{"msgid":"1","from":{"userid":"u"},"msgtype":"mixed","mixed":{"msg_item":[{"msgtype":"image"}]}}}`))
	f.Add([]byte(`{"headers":{"req_id":"x"},"errcode":1,"errmsg":"bad s3cret, hint: x"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := parseIncoming(data)
		if err != nil {
			return
		}
		if m, ok := frame.message(); ok {
			require.NotEmpty(t, m.Chat)
		}
		result := frame.result("s3cret")
		require.Equal(t, frame.Code != nil && *frame.Code == 0, result.Outcome == Accepted)
		if result.Outcome != Accepted {
			require.NotContains(t, result.Err.Error(), "s3cret")
		}
	})
}
