package activities

import (
	"cmp"
	"context"
	"slices"

	"github.com/wxflow/wxflow/activities/ledger"
)

// Place is a project that a user can switch to.
type Place struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Busy bool   `json:"busy,omitempty"`
}

// Places lists them by name.
func (b *Bridge) Places(_ context.Context, user string) (places []Place, err error) {
	roster := b.Roster()
	err = b.Ledger.Read(func(tx *ledger.Tx) {
		for id, project := range roster.Projects {
			if roster.CanVisit(user, id) {
				places = append(places, Place{ID: id, Name: project.Name, Busy: len(tx.Unfinished(id)) > 0})
			}
		}
	})
	slices.SortFunc(places, func(a, b Place) int { return cmp.Compare(a.Name, b.Name) })
	return places, err
}

// Moving is a switch that a message asked for.
type Moving struct {
	Entry
	Message string `json:"message"`
	To      string `json:"to"`
}

// Move puts the message's sender in another project, along with what they have written since.
func (b *Bridge) Move(_ context.Context, m Moving) (Posted, error) {
	arrival := m.Message + "/arrived"
	posted, err := b.commit(m.Entry, func(tx *ledger.Tx) bool {
		message, _ := tx.Message(m.Message)
		if !message.Pending {
			return false
		}
		user, away := message.Origin.User, m.To
		if away == b.Roster().Accounts[user].Home {
			away = ""
		}
		tx.Switch(user, away)
		tx.Reroute(user, message.Seq, m.To)
		tx.Take(ledger.Message{ID: arrival, Project: m.To, Origin: message.Origin, Body: ledger.Body{Event: ledger.Arrived}})
		return true
	})
	if err == nil {
		b.Wake(m.To, arrival)
	}
	return posted, err
}
