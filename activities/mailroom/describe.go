package mailroom

import "github.com/wxflow/wxflow/activities/ledger"

// State says in a word what is known of mail. Mail for WeCom has the state of its bubbles.
func State(tx *ledger.Tx, mail ledger.Mail) string {
	if _, isChat := ChatOf(mail.Peer); isChat && mail.Outgoing {
		if deliveries := tx.Deliveries(sendKey(mail)); len(deliveries) > 0 {
			return string(deliveries[0].State)
		}
		return string(ledger.Unknown)
	}
	switch _, answered := tx.ReplyTo(mail); {
	case answered:
		return "answered"
	case mail.Outgoing && mail.Pending:
		return "queued"
	case mail.Outgoing:
		return "delivered"
	case mail.InProject != "":
		return "in_project"
	case mail.Pending && mail.NeedsReply():
		return "unanswered"
	case mail.Pending:
		return "unread"
	}
	return "read"
}
