package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/peer"
)

func withBob(t *testing.T, play func(*ledger.Tx)) {
	book, err := ledger.Open(t.TempDir())
	require.NoError(t, err)
	defer book.Close()
	require.NoError(t, book.Write(func(tx *ledger.Tx) {
		tx.SavePeer(peer.Peer{Name: "bob", Key: "key"})
		play(tx)
	}))
}

func addMail(tx *ledger.Tx, id string, outgoing, pending bool) (ledger.Mail, bool) {
	return tx.AddMail(ledger.Mail{Peer: "bob", Outgoing: outgoing, Pending: pending, Message: peer.Message{ID: id, NoReply: true, Text: id}})
}

func TestPruningSparesUnfinishedMailAndTheNewestThatCameIn(t *testing.T) {
	withBob(t, func(tx *ledger.Tx) {
		addMail(tx, "read", false, false)
		addMail(tx, "unread", false, true)
		addMail(tx, "newest", false, false)
		addMail(tx, "delivered", true, false)
		addMail(tx, "queued", true, true)
		tx.PruneMail(tx.Now)
		assert.Len(t, tx.RecentMail("", -1), 5)

		tx.PruneMail(tx.Now.Add(time.Second))
		var left []string
		for _, mail := range tx.RecentMail("", -1) {
			left = append(left, tx.WithText(mail, 100).Text)
		}
		assert.Equal(t, []string{"unread", "newest", "queued"}, left)
		_, fresh := addMail(tx, "newest", false, true)
		assert.False(t, fresh)
	})
}

func TestARestoreRepeatsNoSerialAndRunsNoMail(t *testing.T) {
	withBob(t, func(tx *ledger.Tx) {
		assert.Equal(t, []uint64{1, 2}, []uint64{tx.NextMailSerial(), tx.NextMailSerial()})
		tx.SetPeerFiles("bob", ledger.PeerFiles{Incoming: "in", Outgoing: "out"})
		handed, _ := addMail(tx, "handed", false, true)
		tx.HandMail(handed.Seq, ledger.Message{ID: "m", Project: "p"})
		addMail(tx, "waiting", false, true)

		tx.MarkRestored()
		first := tx.NextMailSerial()
		assert.EqualValues(t, tx.Now.UnixMilli(), first)
		assert.Equal(t, first+1, tx.NextMailSerial())
		assert.Len(t, tx.PendingMail(0), 2)
		assert.Empty(t, tx.FinishedMail("bob", 10))
		assert.Empty(t, tx.UnofferedMail("bob"))
		_, unwritten := tx.UnwrittenMail("in")
		assert.False(t, unwritten)
		bob, _ := tx.Peer("bob")
		assert.True(t, bob.Files.Stale)
	})
}

func TestAnInviteWorksOnceInTimeAndForANewKey(t *testing.T) {
	withBob(t, func(tx *ledger.Tx) {
		for _, name := range []string{"carol", "late", "twin"} {
			tx.SaveInvite(peer.Invite{Name: name, Digest: name, Expires: tx.Now.Add(time.Hour)})
		}
		tx.Redeem("late", "late's", tx.Now.Add(time.Hour))
		tx.Redeem("twin", "key", tx.Now)
		tx.Redeem("carol", "carol's", tx.Now)
		tx.Redeem("carol", "another", tx.Now)
		require.Len(t, tx.Peers(), 2)
		assert.Equal(t, peer.Peer{Name: "carol", Key: "carol's"}, tx.Peers()[1].Peer)
		assert.Empty(t, tx.Invites())
	})
}

func TestARemovedPeersMailStartsNoTurn(t *testing.T) {
	withBob(t, func(tx *ledger.Tx) {
		for _, id := range []string{"pending", "in line"} {
			mail, _ := addMail(tx, id, false, true)
			tx.HandMail(mail.Seq, ledger.Message{ID: id, Project: "p"})
		}
		tx.AddTurn(ledger.Turn{ID: "t", Project: "p"})
		tx.Settle("in line", "t", "")
		require.Len(t, tx.Unfinished("p"), 1)

		tx.RemovePeer("bob")
		assert.Empty(t, tx.Pending("p", false, 10))
		assert.Empty(t, tx.Unfinished("p"))
		assert.Empty(t, tx.RecentMail("", -1))
	})
}
