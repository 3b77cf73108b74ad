package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/wxflow/wxflow/activities/agent"
)

func TestTheFirstSessionToOpenBecomesTheDefault(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		tx.SeedProject(Project{ID: "web"})
		for _, session := range []string{"", "first", "second"} {
			tx.Activate("web", session)
		}
		assert.Equal(t, Project{ID: "web", Default: "first", Active: "second"}, tx.Project("web"))
		tx.SetDefault("web", "third")
		tx.Activate("web", "")
		assert.Equal(t, Project{ID: "web", Default: "third"}, tx.Project("web"))
	})
}

func TestATurnIsHandedOverOnceAndEndsOnce(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		for _, id := range []string{"runs", "stopped"} {
			tx.AddTurn(Turn{ID: id})
			tx.HandTurn(id, "session", "too early")
			tx.BeginTurn(id)
		}
		tx.StopTurn("stopped", StopTimeout)
		tx.StopTurn("stopped", StopAsked)
		for _, instance := range []string{"first", "second"} {
			tx.HandTurn("runs", "session", instance)
			tx.HandTurn("stopped", "session", instance)
		}
		assert.True(t, tx.EndTurn("runs", Success, ""))
		assert.False(t, tx.EndTurn("runs", Aborted, ""))
		tx.BeginTurn("runs")

		runs, _ := tx.Turn("runs")
		assert.Equal(t, Turn{Stage: Ended, Instance: "first", Outcome: Success}, Turn{Stage: runs.Stage, Instance: runs.Instance, Outcome: runs.Outcome})
		stopped, _ := tx.Turn("stopped")
		assert.Equal(t, Turn{Stage: Begun, Stop: StopTimeout}, Turn{Stage: stopped.Stage, Instance: stopped.Instance, Stop: stopped.Stop})
	})
}

func queueOne(tx *Tx, send Send) Send {
	send.Recipient = WeChatUser("alice")
	tx.Enqueue([]Send{send})
	return tx.SendsOf(send.Key)[0]
}

func TestOnlyAMessageStoredAfterTheQuestionLeftCanAnswerIt(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		store := func(id string) int64 {
			tx.Take(Message{ID: id})
			message, _ := tx.Message(id)
			return message.Seq
		}
		question := queueOne(tx, Send{Key: "q", Kind: KindQuestion, Question: "q"})
		before := store("before")
		tx.StartSend([]Send{question}, "client")
		after := store("after")
		tx.MayHaveArrived(question.ID, Unknown, "", "")
		assert.False(t, tx.WasAsked("alice", "q", before))
		assert.True(t, tx.WasAsked("alice", "q", after))
		assert.False(t, tx.WasAsked("bob", "q", after))

		tx.StartSend([]Send{queueOne(tx, Send{Key: "other", Kind: KindQuestion, Question: "other"})}, "client")
		assert.Equal(t, []string{"q", "other"}, []string{tx.LastAsked("alice", after), tx.LastAsked("alice", store("last"))})
	})
}

func TestTheFirstAnswerCountsAndWithdrawsTheQuestion(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		tx.AddTurn(Turn{ID: "turn"})
		tx.AddQuestion("turn", agent.Question{ID: "q"})
		queueOne(tx, Send{Key: "q", Kind: KindQuestion, Turn: "turn", Question: "q"})
		assert.True(t, tx.AnswerQuestion("turn", "q", agent.Answer{Cancelled: true}))
		assert.False(t, tx.AnswerQuestion("turn", "q", agent.Answer{Confirmed: true}))
		question, _ := tx.Question("turn", "q")
		assert.Equal(t, &agent.Answer{Cancelled: true}, question.Answer)
		assert.Equal(t, Failed, tx.SendsOf("q")[0].State)
	})
}

func TestNothingButAPersonSendsAgainWhatMayHaveArrived(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		for _, state := range []SendState{Accepted, Unconfirmed, Unknown} {
			send := queueOne(tx, Send{Key: string(state), Text: "text"})
			assert.True(t, tx.StartSend([]Send{send}, "client"))
			assert.False(t, tx.StartSend([]Send{send}, "another"))
			tx.MayHaveArrived(send.ID, state, "", "")

			tx.Enqueue([]Send{send})
			tx.DidNotArrive(send, Queued, "")
			tx.Release(send.Recipient)
			tx.Expire(tx.Now.Add(time.Hour))
			again, _ := tx.Send(tx.Resend(send))
			assert.Equal(t, Queued, again.State)
			if sends := tx.SendsOf(send.Key); assert.Len(t, sends, 1) {
				assert.Equal(t, state, sends[0].State)
			}
		}
	})
}

func TestWhatIsHeldTooLongFails(t *testing.T) {
	newBook(t).do(func(tx *Tx) {
		tx.DidNotArrive(queueOne(tx, Send{Key: "old"}), Held, "shut")
		tx.Now = tx.Now.Add(time.Hour)
		tx.DidNotArrive(queueOne(tx, Send{Key: "new"}), Held, "shut")
		tx.Expire(tx.Now.Add(-time.Minute))
		assert.Equal(t, []SendState{Failed, Held}, []SendState{tx.SendsOf("old")[0].State, tx.SendsOf("new")[0].State})
	})
}
