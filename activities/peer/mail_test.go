package peer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMailGoesBothWaysThoughOneSideDials(t *testing.T) {
	alice, bob, _ := newPair(t)
	sent := bob.queue("alice", "one", "二\n\x00\"<", "three")
	progress, err := bob.push("alice")
	require.NoError(t, err)
	assert.Equal(t, Progress{Acknowledged: 3, Last: sent[2].ID}, progress)
	assert.Equal(t, sent, alice.inbox("bob"))
	assert.EqualValues(t, 3, alice.mails.Load())

	alice.queue("bob", "got it")
	alice.store.queued["bob"][0].ReplyTo = sent[0].ID
	_, err = alice.push("bob")
	require.NoError(t, err)
	reply := bob.inbox("alice")[0]
	assert.Equal(t, "[re "+sent[0].ID+"] got it", reply.Display())
	assert.False(t, reply.NeedsReply())
	assert.True(t, sent[0].NeedsReply())
	assert.Empty(t, bob.node.Load().Status().Listening)
}

func TestLargestMessagesCross(t *testing.T) {
	alice, bob, _ := newPair(t)
	text := strings.Repeat("\x01", partSize) + strings.Repeat("信x", (MaxText-partSize)/4)
	require.Len(t, text, MaxText)
	alice.queue("bob", text)
	bob.queue("alice", text)
	var both sync.WaitGroup
	both.Go(func() { _, err := alice.push("bob"); assert.NoError(t, err) })
	both.Go(func() { _, err := bob.push("alice"); assert.NoError(t, err) })
	both.Wait()
	assert.True(t, alice.inbox("bob")[0].Text == text && bob.inbox("alice")[0].Text == text)

	bob.queue("alice", text+"x")
	_, err := bob.push("alice")
	assert.ErrorContains(t, err, "limit is 16 MiB")
}

func TestPushSaysHowFarItGotAndResumes(t *testing.T) {
	for point, want := range map[string]struct {
		err          error
		storedAtPeer int
	}{
		"before Receive":     {errUnstored, 1},
		"after Receive":      {errUnstored, 2},
		"before Acknowledge": {errDisk, 2},
	} {
		t.Run(point, func(t *testing.T) {
			alice, bob, _ := newPair(t)
			alice.store.failAt(point, 2)
			bob.store.failAt(point, 2)
			sent := bob.queue("alice", "1", "2", "3")
			progress, err := bob.push("alice")
			require.ErrorIs(t, err, want.err)
			assert.Equal(t, Progress{Acknowledged: 1, Last: sent[0].ID}, progress)
			assert.Len(t, alice.inbox("bob"), want.storedAtPeer)

			progress, err = bob.push("alice")
			require.NoError(t, err)
			assert.Equal(t, 2, progress.Acknowledged)
			assert.Equal(t, sent, alice.inbox("bob"))
		})
	}
}

func TestLinkHealsWithoutBeingAsked(t *testing.T) {
	alice, bob, c := newPair(t)
	c.limit(func() (int64, int64) { return 0, 0 })
	alice.restart()
	sent := alice.queue("bob", "written during the outage")
	_, err := alice.push("bob")
	require.ErrorIs(t, err, errOffline)
	eventually(t, func() bool { return bob.node.Load().Status().Links[0].Problem != nil })

	c.mend()
	require.Equal(t, "bob", <-alice.links)
	_, err = alice.push("bob")
	require.NoError(t, err)
	assert.Equal(t, sent, bob.inbox("alice"))
}

func TestThousandMessagesEachWayThroughCutsAndRestarts(t *testing.T) {
	alice, bob, c := newPair(t)
	cuts := rand.New(rand.NewPCG(1, 1))
	c.limit(func() (int64, int64) { return cuts.Int64N(120_000), cuts.Int64N(120_000) })
	texts := make([]string, 1000)
	for i := range texts {
		texts[i] = fmt.Sprint("message ", i)
		if i%250 == 7 {
			texts[i] += strings.Repeat(".", partSize)
		}
	}
	toBob, toAlice := alice.queue("bob", texts...), bob.queue("alice", texts...)
	var pushers sync.WaitGroup
	for range 2 {
		for peer, from := range map[string]*machine{"bob": alice, "alice": bob} {
			faults := rand.New(rand.NewPCG(2, 2))
			from.store.setFault(func(string) error {
				if faults.IntN(100) == 0 {
					return errDisk
				}
				return nil
			})
			pushers.Go(func() {
				assert.Eventually(t, func() bool { _, err := from.push(peer); return err == nil }, 3*time.Minute, time.Millisecond)
			})
		}
	}
	for i, m := range []*machine{alice, bob, alice, bob, alice, bob} {
		eventually(t, func() bool { return len(alice.inbox("bob")) >= i*150 })
		m.restart()
	}
	pushers.Wait()
	assert.Equal(t, toBob, bob.inbox("alice"))
	assert.Equal(t, toAlice, alice.inbox("bob"))
	assert.Greater(t, len(alice.links), 2, "the link should have been remade")
}

func pipeLink(ctx context.Context, conn net.Conn, store func(Message) error) (*link, <-chan error) {
	l, ended := newLink(ctx, conn, bufio.NewReader(conn), false), make(chan error, 1)
	go func() { ended <- l.run(store) }()
	return l, ended
}

func TestPingsKeepAnIdleLinkAndASlowStoreAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		var stored bool
		l, _ := pipeLink(t.Context(), near, nil)
		pipeLink(t.Context(), far, func(Message) error { time.Sleep(2 * pingEvery); stored = true; return nil })
		time.Sleep(time.Hour)
		require.NoError(t, l.deliver(t.Context(), Message{ID: "0101-000000_abc", Text: "still there?"}))
		assert.True(t, stored, "acknowledged before it was stored")
	})
}

func TestSilentPeerEndsTheLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		l, ended := pipeLink(t.Context(), near, nil)
		assert.ErrorIs(t, l.deliver(t.Context(), Message{ID: "0101-000000_abc", Text: "hello?"}), errOffline)
		assert.ErrorContains(t, <-ended, "silent for 45s")
	})
}
