package peer

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var errDisk = errors.New("disk failed")

// memoryStore outlives the nodes that use it, as a disk does.
type memoryStore struct {
	mu       sync.Mutex
	peers    map[string]Peer
	invites  map[string]Invite
	queued   map[string][]Message
	received map[string][]Message
	// fault is asked before and after each write, with a point such as "before Receive".
	fault func(point string) error
}

func (s *memoryStore) write(method string, change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.fault("before " + method); err != nil {
		return err
	}
	change()
	return s.fault("after " + method)
}

func (s *memoryStore) setFault(fault func(point string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// failAt fails the nth time that the point is reached.
func (s *memoryStore) failAt(at string, nth int) {
	s.setFault(func(point string) error {
		if point == at {
			if nth--; nth == 0 {
				return errDisk
			}
		}
		return nil
	})
}

func (s *memoryStore) Peers(context.Context) ([]Peer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.peers)), nil
}

func (s *memoryStore) SavePeer(_ context.Context, p Peer) error {
	return s.write("SavePeer", func() { s.peers[p.Name] = p })
}

func (s *memoryStore) RemovePeer(_ context.Context, name string) error {
	return s.write("RemovePeer", func() { delete(s.peers, name); delete(s.invites, name); delete(s.queued, name) })
}

func (s *memoryStore) SaveInvite(_ context.Context, invite Invite) error {
	return s.write("SaveInvite", func() { s.invites[invite.Name] = invite })
}

func (s *memoryStore) Redeem(_ context.Context, digest string, key Key, now time.Time) error {
	return s.write("Redeem", func() {
		for name, invite := range s.invites {
			if invite.Digest != digest {
				continue
			}
			delete(s.invites, name)
			taken := slices.ContainsFunc(slices.Collect(maps.Values(s.peers)), func(p Peer) bool { return p.Name == name || p.Key == key })
			if !taken && now.Before(invite.Expires) {
				s.peers[name] = Peer{Name: name, Key: key}
			}
		}
	})
}

func (s *memoryStore) Unacknowledged(_ context.Context, peer string) (Message, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queued[peer]) == 0 {
		return Message{}, false, nil
	}
	return s.queued[peer][0], true, nil
}

func (s *memoryStore) Acknowledge(_ context.Context, peer, id string) error {
	return s.write("Acknowledge", func() {
		s.queued[peer] = slices.DeleteFunc(s.queued[peer], func(m Message) bool { return m.ID == id })
	})
}

func (s *memoryStore) Receive(_ context.Context, peer string, m Message) error {
	return s.write("Receive", func() {
		if !slices.ContainsFunc(s.received[peer], func(old Message) bool { return old.ID == m.ID }) {
			s.received[peer] = append(s.received[peer], m)
		}
	})
}

// machine is an identity and a store, with the node that runs on them now.
type machine struct {
	t        *testing.T
	identity *Identity
	store    *memoryStore
	node     atomic.Pointer[Node]
	address  atomic.Pointer[string]
	links    chan string
	mails    atomic.Int64
	serial   uint64
}

func testIdentity(t testing.TB) *Identity {
	identity, err := LoadIdentity(filepath.Join(t.TempDir(), "peer.key"))
	require.NoError(t, err)
	return identity
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, identity: testIdentity(t), links: make(chan string, 4096), store: &memoryStore{
		peers: map[string]Peer{}, invites: map[string]Invite{}, queued: map[string][]Message{}, received: map[string][]Message{},
		fault: func(string) error { return nil },
	}}
	m.restart()
	t.Cleanup(func() { m.node.Load().Close() })
	return m
}

func (m *machine) restart() {
	if old := m.node.Load(); old != nil {
		old.Close()
	}
	node, err := Open(m.t.Context(), Config{
		Identity: m.identity, Store: m.store,
		OnLink: func(_ context.Context, peer string) { m.links <- peer },
		OnMail: func(string) { m.mails.Add(1) },
	})
	require.NoError(m.t, err)
	m.node.Store(node)
	if m.address.Load() != nil {
		m.listen()
	}
}

func (m *machine) listen() string {
	require.NoError(m.t, m.node.Load().Listen("127.0.0.1:0"))
	status := m.node.Load().Status()
	require.NoError(m.t, status.ListenProblem)
	m.address.Store(&status.Listening)
	return status.Listening
}

func (m *machine) invite(name, address string) string {
	code, err := m.node.Load().Invite(m.t.Context(), name, address)
	require.NoError(m.t, err)
	return code
}

func (m *machine) join(name, code string) error { return m.node.Load().Join(m.t.Context(), name, code) }

func (m *machine) push(peer string) (Progress, error) { return m.node.Load().Push(m.t.Context(), peer) }

func (m *machine) queue(peer string, texts ...string) []Message {
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	var added []Message
	for _, text := range texts {
		m.serial++
		now := time.Now().Truncate(time.Millisecond).UTC()
		added = append(added, Message{ID: m.identity.MessageID(now, m.serial), SentAt: now, Text: text})
	}
	m.store.queued[peer] = append(m.store.queued[peer], added...)
	return added
}

func (m *machine) inbox(peer string) []Message {
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	return slices.Clone(m.store.received[peer])
}

func (m *machine) linked() bool {
	links := m.node.Load().Status().Links
	return len(links) == 1 && links[0].Up && !links[0].Pairing
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 2*time.Millisecond)
}

// cable is a fixed address that leads to wherever a machine listens now, and can be cut.
type cable struct {
	address string
	mu      sync.Mutex
	// budget says how many bytes the next connection may carry in each direction.
	budget func() (up, down int64)
}

const unlimited = 1 << 40

func newCable(t *testing.T, to *machine) *cable {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	to.listen()
	c := &cable{address: socket.Addr().String()}
	c.mend()
	go func() {
		for {
			near, err := socket.Accept()
			if err != nil {
				return
			}
			c.mu.Lock()
			up, down := c.budget()
			c.mu.Unlock()
			far, err := net.Dial("tcp", *to.address.Load())
			if err != nil {
				near.Close()
				continue
			}
			carry := func(to, from net.Conn, limit int64) {
				_, _ = io.CopyN(to, from, limit)
				to.Close()
				from.Close()
			}
			go carry(far, near, up)
			go carry(near, far, down)
		}
	}()
	return c
}

func (c *cable) limit(budget func() (up, down int64)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.budget = budget
}

func (c *cable) mend() { c.limit(func() (int64, int64) { return unlimited, unlimited }) }

// newPair returns two linked machines, of which only alice listens.
func newPair(t *testing.T) (alice, bob *machine, c *cable) {
	alice, bob = newMachine(t), newMachine(t)
	c = newCable(t, alice)
	require.NoError(t, bob.join("alice", alice.invite("bob", c.address)))
	require.Equal(t, "bob", <-alice.links)
	require.Equal(t, "alice", <-bob.links)
	return alice, bob, c
}
