package activities

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/wxflow/wxflow/activities/agent"
	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/outbox"
)

// bridgeInTurn has a turn "t" running in project "web", which only alice is in, and no agent.
func bridgeInTurn(t *testing.T, job ledger.Job) (*Bridge, func(func(*ledger.Tx))) {
	book, err := ledger.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = book.Close() })
	pool, err := agent.Open(agent.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	write := func(change func(*ledger.Tx)) { require.NoError(t, book.Write(change)) }
	write(func(tx *ledger.Tx) {
		tx.AddTurn(ledger.Turn{ID: "t", Project: "web", Job: job})
		tx.BeginTurn("t")
	})
	roster := &Roster{Accounts: map[string]Account{"alice": {Home: "web"}}, Projects: map[string]Project{"web": {Members: []string{"alice"}}}}
	chat := outbox.WeChat{Rules: func() outbox.WeChatRules { return outbox.WeChatRules{} }}
	return &Bridge{
		Ledger: book, Agents: pool, Roster: func() *Roster { return roster },
		Outbox: outbox.New(outbox.Options{Ledger: book, Channels: map[string]outbox.Channel{ledger.WeChatChannel: chat}}),
	}, write
}

func TestAQuestionThatIsOverIsNotSentLater(t *testing.T) {
	b, write := bridgeInTurn(t, ledger.Job{})
	write(func(tx *ledger.Tx) { tx.AddQuestion("t", agent.Question{ID: "q"}) })
	post := Post{Key: "k", Kind: ledger.KindQuestion, Question: "q", To: Audience{Users: true}, Text: []Text{{Inline: "Sure?"}}}
	asking := Asking{Entry: Entry{Project: "web", Turn: "t", Posts: []Post{post}}, Question: "q"}
	_, err := b.Ask(t.Context(), asking)
	require.NoError(t, err)
	_, err = b.Relay(t.Context(), asking)
	require.NoError(t, err)
	write(func(tx *ledger.Tx) { assert.Equal(t, ledger.Failed, tx.SendsOf("k")[0].State) })
}

func TestAnAnswerSkipsAUserWhoWasRemovedDuringTheTurn(t *testing.T) {
	named := []string{"alice", "bob"}
	b, _ := bridgeInTurn(t, ledger.Job{Request: ledger.Request{ToUsers: named}})
	post := Post{Key: "k", Kind: ledger.KindAnswer, To: Audience{These: named}, Text: []Text{{Inline: "secret"}}}
	posted, err := b.Tell(t.Context(), Entry{Project: "web", Turn: "t", Posts: []Post{post}})
	require.NoError(t, err)
	assert.Equal(t, Posted{ledger.WeChatUser("alice")}, posted)
}

func TestAResetWorkflowCannotRepeatAChoice(t *testing.T) {
	b, write := bridgeInTurn(t, ledger.Job{})
	write(func(tx *ledger.Tx) {
		tx.Take(ledger.Message{ID: "m", Project: "web"})
		tx.Settle("m", "", "")
	})
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.RegisterActivity(b)
	entry := Entry{Project: "web", Settles: []string{"m"}}
	for activity, in := range map[string]any{"SetDefault": Choosing{Entry: entry, Session: "old"}, "Pick": Picking{Entry: entry, Topic: Models}} {
		result, err := env.ExecuteActivity(activity, in)
		require.NoError(t, err)
		var done Done
		require.NoError(t, result.Get(&done))
		assert.Zero(t, done, "had %s been tried, it would have failed", activity)
	}
}

func TestPiIsAskedToCompactAtMostOnce(t *testing.T) {
	b, _ := bridgeInTurn(t, ledger.Job{Compact: true})
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.RegisterActivity(b)
	for _, want := range []Trouble{AgentFailed, CompactionUnknown} {
		result, err := env.ExecuteActivity(b.Compact, Entry{Project: "web", Turn: "t"})
		require.NoError(t, err)
		var done Done
		require.NoError(t, result.Get(&done))
		assert.Equal(t, want, done.Problem.Trouble)
	}
}
