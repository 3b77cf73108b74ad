package ledger

import "github.com/wxflow/wxflow/activities/agent"

// Question is a dialog that a turn has put to someone.
type Question struct {
	Turn   string
	Dialog agent.Question
	// Answer is the first one given, or a cancellation; it never changes.
	Answer *agent.Answer
}

const selectQuestions = "SELECT turn, dialog, answer FROM questions "

func (q *Question) fields() []any {
	return []any{&q.Turn, asJSON(&q.Dialog), asJSON(&q.Answer)}
}

// AddQuestion stores a question, unless it is known.
func (tx *Tx) AddQuestion(turn string, dialog agent.Question) {
	tx.exec("INSERT OR IGNORE INTO questions (turn, id, dialog) VALUES (?, ?, ?)", turn, dialog.ID, asJSON(&dialog))
}

// Question finds a question by its id.
func (tx *Tx) Question(turn, id string) (Question, bool) {
	return first(tx, (*Question).fields, selectQuestions+"WHERE turn = ? AND id = ?", turn, id)
}

// AskQuestion makes a stored question one that its turn waits on. A repeat changes nothing.
func (tx *Tx) AskQuestion(turn, id string) {
	tx.exec("UPDATE questions SET asked = 1 WHERE turn = ? AND id = ? AND NOT asked", turn, id)
}

// OpenQuestion is the question that was asked, and whose answer the agent has yet to get.
func (tx *Tx) OpenQuestion(turn string) (Question, bool) {
	return first(tx, (*Question).fields, selectQuestions+"WHERE turn = ? AND asked AND NOT closed ORDER BY seq LIMIT 1", turn)
}

// Awaited is the question that someone can answer now.
func (tx *Tx) Awaited(turn Turn) (Question, bool) {
	question, open := tx.OpenQuestion(turn.ID)
	return question, open && question.Answer == nil && turn.Running() && turn.Stop == ""
}

// AnswerQuestion records the first answer, and says whether this was it. Copies of the question not yet sent are withdrawn.
func (tx *Tx) AnswerQuestion(turn, id string, answer agent.Answer) (counted bool) {
	tx.exec("UPDATE sends SET state = ?, detail = 'the question was over before it could be sent' WHERE state IN (?, ?) AND turn = ? AND question = ?",
		Failed, Queued, Held, turn, id)
	return tx.exec("UPDATE questions SET answer = ? WHERE turn = ? AND id = ? AND answer = 'null'", asJSON(&answer), turn, id) > 0
}

// CloseQuestion records that the agent has its answer.
func (tx *Tx) CloseQuestion(turn, id string) {
	tx.exec("UPDATE questions SET closed = 1 WHERE turn = ? AND id = ? AND NOT closed", turn, id)
}

// LastAsked is the id of the latest question that may have been on a user's phone when their message was stored.
func (tx *Tx) LastAsked(user string, message int64) string {
	return scalar[string](tx, "SELECT question FROM sends WHERE address = ? AND kind = ? AND inbox_mark < ? ORDER BY id DESC LIMIT 1",
		user, KindQuestion, message)
}

// WasAsked says whether this question may have been on a user's phone when their message was stored.
func (tx *Tx) WasAsked(user, question string, message int64) bool {
	return scalar[bool](tx, "SELECT 1 FROM sends WHERE address = ? AND kind = ? AND question = ? AND inbox_mark < ? ORDER BY id DESC LIMIT 1",
		user, KindQuestion, question, message)
}
