package chaos

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/ops/simulator"
)

// nudge changes nothing, but opens the reply window as any message does.
const nudge = "/help abort"

// person is someone at a phone.
type person struct {
	name, bot string
	phone     *simulator.Phone
	// project is where they are now.
	project string

	mu     sync.Mutex
	ids    []string
	lastID int
	// read is how many of the phone's bubbles belong to earlier rounds.
	read int
	chat chat
}

func newPerson(name, bot, project string, phone *simulator.Phone) *person {
	phone.SetAllowance(0) // refusals come as faults
	return &person{name: name, bot: bot, project: project, phone: phone, lastID: 1000}
}

func (p *person) say(text string) (id string) { return p.send(text, false) }

// send with overtaken gives the message an id and a time from before the previous one.
func (p *person) send(text string, overtaken bool) (id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID += 2
	message := simulator.Message{Text: text, ID: strconv.Itoa(p.lastID)}
	if overtaken {
		message.ID, message.Created = strconv.Itoa(p.lastID-3), time.Now().Add(-time.Minute)
	}
	p.ids, p.chat.said = append(p.ids, message.ID), append(p.chat.said, text)
	return p.phone.Send(message)[0]
}

// repeat has the service deliver the latest messages again, newest first.
func (p *person) repeat() {
	p.mu.Lock()
	ids := slices.Clone(p.ids[max(0, len(p.ids)-6):])
	p.mu.Unlock()
	slices.Reverse(ids)
	p.phone.Repeat(ids...)
	p.say(nudge) // once this is stored, the repeats have been seen
}

func (p *person) lose(text string, fault simulator.Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chat.lost = append(p.chat.lost, lostBubble{text, fault})
}

// shown lists this round's bubbles.
func (p *person) shown() (texts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, bubble := range p.phone.Bubbles()[p.read:] {
		texts = append(texts, bubble.Text+bubble.Name+string(bubble.Data))
	}
	return texts
}

func (p *person) timesShown(text string) int {
	return strings.Count(strings.Join(p.shown(), "\n"), text)
}

// endRound hands over what happened on this phone since the last time.
func (p *person) endRound() chat {
	p.phone.ShowLate()
	p.phone.ClearFaults()
	shown := p.shown()
	p.mu.Lock()
	defer p.mu.Unlock()
	chat := p.chat
	chat.person, chat.shown = p.name, shown
	p.chat.said, p.chat.lost, p.read = nil, nil, p.read+len(shown)
	return chat
}

func (p *person) message(tx *ledger.Tx, id string) (ledger.Message, bool) {
	return tx.Message(ledger.WeChatKey(p.bot, id))
}

// heard says that the worker has dealt with their latest messages.
func (p *person) heard(tx *ledger.Tx) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !slices.ContainsFunc(p.ids[max(0, len(p.ids)-4):], func(id string) bool {
		message, stored := p.message(tx, id)
		return !stored || message.Pending
	})
}

func (p *person) has(tx *ledger.Tx, states ...ledger.SendState) bool {
	return slices.ContainsFunc(states, func(state ledger.SendState) bool {
		return len(tx.SendsTo(ledger.WeChatUser(p.phone.UserID()), state)) > 0
	})
}

// upToDate says that nothing is on its way from them or to them.
func (p *person) upToDate(tx *ledger.Tx) bool {
	return p.heard(tx) && !p.has(tx, ledger.Queued, ledger.SendStarted, ledger.Held)
}
