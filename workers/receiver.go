package workers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/wechat"
	"github.com/wxflow/wxflow/workers/control"
)

const (
	// staleProbe is slow, since WeChat is said to punish a stale token that keeps asking.
	staleProbe = 10 * time.Minute
	// loginLeeway lets a message that was written just before the login be run.
	loginLeeway = 5 * time.Minute
)

// receiver polls for one account. It is a plain goroutine, so an idle poll writes no history.
type receiver struct {
	login
	w    *process
	log  zerolog.Logger
	stop func()

	mu     sync.Mutex
	status control.AccountStatus
}

// stopReceivers stops those whose login is gone or has changed, and any that waits for its next slow probe.
func (w *process) stopReceivers(now *loaded) {
	var stopping sync.WaitGroup
	for bot, r := range w.receivers {
		if l, exists := now.logins[bot]; !exists || !l.sameAs(r.login) || r.current().State == control.LoginNeeded {
			stopping.Go(r.stop)
			delete(w.receivers, bot)
		}
	}
	stopping.Wait()
}

func (w *process) startReceivers(now *loaded) {
	for bot, l := range now.logins {
		if w.receivers[bot] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(w.life)
		stopped := make(chan struct{})
		r := &receiver{
			login: l, w: w, log: w.Log.With().Str("account", l.Name).Logger(),
			status: control.AccountStatus{Name: l.Name, UserID: l.UserID, State: control.Connecting},
			stop:   func() { cancel(); <-stopped },
		}
		w.receivers[bot] = r
		w.background.Go(func() {
			defer close(stopped)
			r.run(ctx)
		})
	}
}

func (r *receiver) run(ctx context.Context) {
	if r.broken != nil {
		r.needLogin(r.broken)
		return
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = r.client.Announce(ctx, false) // a courtesy that nothing depends on
	}()

	for failures := 0; ctx.Err() == nil; {
		// An idle poll is silent for half a minute, so this is the first sign that the service can be reached.
		if r.current().State != control.Online && r.client.Announce(ctx, true) == nil && r.current().State != control.LoginNeeded {
			r.set(control.Online, "")
		}
		began := time.Now()
		switch got, err := r.poll(ctx); {
		case ctx.Err() != nil:
		case errors.Is(err, wechat.ErrLoginNeeded):
			r.needLogin(wechat.ErrLoginNeeded)
			_ = r.w.ledger.Write(func(tx *ledger.Tx) { tx.ShutWindow(r.BotID, "login needed") }) // else the next send finds it out
			sleep(ctx, staleProbe)
		case err != nil:
			r.set(control.Offline, err.Error())
			sleep(ctx, min(250*time.Millisecond<<min(failures, 7), 30*time.Second))
			failures++
		default:
			failures = 0
			if got == 0 { // a service that does not hold its polls must not make us spin
				sleep(ctx, 100*time.Millisecond-time.Since(began))
			}
		}
	}
}

func (r *receiver) poll(ctx context.Context) (got int, err error) {
	var known ledger.Login
	if err := r.w.ledger.Read(func(tx *ledger.Tx) { known, _ = tx.Login(r.BotID) }); err != nil {
		return 0, err
	}
	batch, err := r.client.Poll(ctx, known.Cursor)
	if err != nil {
		return 0, err
	}
	// WeChat may never hand this batch out again, so it is kept until the disk takes it.
	for err = r.store(batch); err != nil; err = r.store(batch) {
		if r.set(control.Offline, "messages cannot be stored: "+err.Error()); !sleep(ctx, time.Second) {
			return 0, err
		}
	}
	if batch.Unreadable > 0 {
		r.log.Warn().Int("count", batch.Unreadable).Msg("messages with no readable sender were dropped; if one was yours, look for a newer wxflow")
	}
	r.set(control.Online, "")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status.LastPoll = time.Now()
	return len(batch.Messages) + batch.Skipped + batch.Unreadable, nil
}

// store commits the batch with its cursor, and only then tells anyone.
func (r *receiver) store(batch wechat.Batch) error {
	var fresh []ledger.Message
	var released bool
	owner, poll := ledger.WeChatUser(r.UserID), rand.Text()[:6]
	if err := r.w.ledger.Write(func(tx *ledger.Tx) {
		for _, received := range batch.Messages {
			if r.takeDecision(tx, received) {
				released = true // its answer is queued
				continue
			}
			message := r.route(tx, received, poll)
			if !tx.Take(message) {
				continue
			}
			fresh = append(fresh, message)
			if received.From == r.UserID {
				tx.Hear(r.BotID, received.ContextToken)
				dropHeldForStrangers(tx, r.w.roster())
				released = tx.Release(owner) || released
			}
		}
		tx.MoveCursor(r.BotID, batch.Cursor)
	}); err != nil {
		return err
	}

	woken := ""
	for _, message := range fresh {
		if message.Project == "" {
			r.log.Warn().Str("id", message.ID).Str("why", message.Detail).Msg("message dropped")
		} else if message.Project != woken {
			woken = message.Project
			r.w.wakeSoon(message.Project, message.ID)
		}
	}
	if released {
		r.w.background.Go(func() { _ = r.w.deliver(owner) }) // if this fails, the steward does it
	}
	return nil
}

// route finds a message's project. One that is to be dropped keeps nothing but its id and the reason.
func (r *receiver) route(tx *ledger.Tx, m wechat.Message, poll string) ledger.Message {
	now := r.w.loaded.Load()
	message := ledger.Message{ID: ledger.WeChatKey(r.BotID, m.ID), Origin: ledger.Origin{Source: ledger.FromWeChat, Name: r.Name, User: r.UserID}}
	project, bound := now.roster.Projects[now.roster.Whereabouts(tx, r.UserID)]
	switch {
	case !bound:
		message.Detail = "the account is in no project"
	case !project.Enabled:
		message.Detail = "the project is disabled"
	case m.From != r.UserID && !project.AnySender:
		message.Detail = "the sender is not the account's owner"
	default:
		message.Project = project.ID
		message.Body = ledger.Body{Text: m.Text, Bot: r.BotID, WeChatID: m.ID, Burst: poll + "/" + m.From, Voices: m.Voices, Media: m.Media, Quote: m.Quote}
		message.Stranger = m.From != r.UserID
		// Before each of these times, the ledger cannot say whether a message has been run.
		for _, horizon := range []time.Time{r.Since.Add(-loginLeeway), r.w.installation.RestoredAt, tx.Forgotten()} {
			if m.Created.Before(horizon) && message.Before.IsZero() {
				message.Before = horizon
			}
		}
	}
	return message
}

func (r *receiver) needLogin(why error) {
	r.set(control.LoginNeeded, fmt.Sprintf("%v; run `wxflow login --name %s`", why, r.Name))
}

// set logs a change of state once, however long the state lasts.
func (r *receiver) set(state, detail string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state != r.status.State {
		level := zerolog.WarnLevel
		if state == control.Online {
			level = zerolog.InfoLevel
		}
		r.log.WithLevel(level).Str("state", state).Str("detail", detail).Msg("account changed state")
	}
	r.status.State, r.status.Detail = state, detail
}

func (r *receiver) current() control.AccountStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status
}
