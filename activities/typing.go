package activities

import (
	"context"
	"sync"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/wechat"
)

// typingRefresh keeps "typing" from fading.
const typingRefresh = 5 * time.Second

// Typist shows "typing" while turns run. Its failures are of no consequence, so it reports none. The zero value is ready.
type Typist struct {
	mu    sync.Mutex
	chats map[string]*typingChat
	done  sync.WaitGroup
}

// typingChat has one goroutine, so that a turn's "off" can never overtake the next turn's "on".
type typingChat struct {
	turns   map[string]bool
	changed chan struct{}
}

// showTyping is for those who will get the turn's answer.
func (b *Bridge) showTyping(tx *ledger.Tx, turn ledger.Turn) {
	if !turn.Running() {
		return
	}
	roster := b.Roster()
	audience := Audience{Users: !turn.Origin.CollectsAnswer(), These: turn.Job.Request.ToUsers}
	for _, user := range audience.resolve(tx, roster, turn.Project) {
		account := roster.Accounts[user]
		if login, _ := tx.Login(account.Bot); account.Client != nil && login.ContextToken != "" {
			b.Typist.start(turn.ID, account.Client, login)
		}
	}
}

func (t *Typist) start(turn string, client *wechat.Client, login ledger.Login) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := t.chats[login.Bot]
	if chat == nil {
		if t.chats == nil {
			t.chats = map[string]*typingChat{}
		}
		chat = &typingChat{turns: map[string]bool{}, changed: make(chan struct{}, 1)}
		t.chats[login.Bot] = chat
		t.done.Go(func() { t.run(chat, client, login) })
	}
	if !chat.turns[turn] {
		chat.turns[turn] = true
		chat.poke()
	}
}

func (t *Typist) stop(turn string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, chat := range t.chats {
		if chat.turns[turn] {
			delete(chat.turns, turn)
			chat.poke()
		}
	}
}

// Close hides "typing" everywhere, and waits for that until ctx ends.
func (t *Typist) Close(ctx context.Context) {
	t.mu.Lock()
	for _, chat := range t.chats {
		clear(chat.turns)
		chat.poke()
	}
	t.mu.Unlock()
	hidden := make(chan struct{})
	go func() {
		t.done.Wait()
		close(hidden)
	}()
	select {
	case <-hidden:
	case <-ctx.Done():
	}
}

func (c *typingChat) poke() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (t *Typist) run(chat *typingChat, client *wechat.Client, login ledger.Login) {
	for {
		select {
		case <-chat.changed:
		case <-time.After(typingRefresh):
		}
		t.mu.Lock()
		on := len(chat.turns) > 0
		t.mu.Unlock()
		_ = client.Typing(context.Background(), login.User, login.ContextToken, on)

		t.mu.Lock()
		finished := !on && len(chat.turns) == 0
		if finished {
			delete(t.chats, login.Bot)
		}
		t.mu.Unlock()
		if finished {
			return
		}
	}
}
