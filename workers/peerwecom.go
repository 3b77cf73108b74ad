package workers

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/wxflow/wxflow/activities/blocklist"
	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/activities/mailroom"
	"github.com/wxflow/wxflow/activities/peer"
	"github.com/wxflow/wxflow/activities/wecom"
	"github.com/wxflow/wxflow/workflows/say"
)

// weComEnds change only in a load. Each is nil while it is not set up.
type weComEnds struct {
	blocked atomic.Pointer[blocklist.List]
	webhook atomic.Pointer[wecom.Webhook]
	robot   atomic.Pointer[wecom.Robot]

	robotSettings wecom.RobotConfig
	stopRobot     func()
}

// loadWeCom changes nothing unless all of the settings are good. A robot whose settings are the same keeps its connection.
func (p *peering) loadWeCom() (err error) {
	settings := p.w.loaded.Load().settings.Peer
	var blocked *blocklist.List
	var webhook *wecom.Webhook
	var robot *wecom.Robot
	if settings.BlockedWords != "" {
		if blocked, err = blocklist.Load(settings.BlockedWords); err != nil {
			return fmt.Errorf("blocked_words: %w", err)
		}
	}
	if settings.Webhook != "" {
		if webhook, err = wecom.NewWebhook(settings.Webhook); err != nil {
			return fmt.Errorf("wecom_webhook: %w", err)
		}
	}
	if config := settings.Robot(); config.BotID != "" {
		config.Store, config.OnConnect, config.Log = p.room.FromWeCom, p.flushRobot, p.w.Log
		if robot, err = wecom.NewRobot(config); err != nil {
			return fmt.Errorf("the wecom_ settings: %w", err)
		}
	}
	p.wecom.blocked.Store(blocked)
	p.wecom.webhook.Store(webhook)
	if !reflect.DeepEqual(settings.Robot(), p.wecom.robotSettings) {
		p.wecom.robotSettings = settings.Robot()
		p.replaceRobot(robot)
	}
	return p.w.ledger.Write(func(tx *ledger.Tx) {
		if webhook != nil {
			tx.SavePeer(peer.Peer{Name: mailroom.WebhookPeer})
		}
		if robot != nil {
			for _, user := range settings.RobotUsers {
				tx.SavePeer(peer.Peer{Name: mailroom.ChatPeer(user)})
			}
		}
	})
}

// replaceRobot waits for the old connection to end, since WeCom takes only one.
func (p *peering) replaceRobot(robot *wecom.Robot) {
	if p.wecom.robot.Swap(robot) != nil {
		p.wecom.stopRobot()
	}
	if robot == nil {
		return
	}
	ctx, cancel := context.WithCancel(p.w.life)
	stopped := make(chan struct{})
	p.wecom.stopRobot = func() {
		cancel()
		<-stopped
	}
	p.w.background.Go(func() {
		defer close(stopped)
		if err := robot.Run(ctx); err != nil {
			p.w.Log.Error().Err(err).Msg("the WeCom robot has stopped")
		}
	})
}

// flushRobot spares what waited for the connection the rest of its workflow's pause.
func (p *peering) flushRobot(ctx context.Context) {
	var unsent []ledger.Recipient
	_ = p.w.ledger.Read(func(tx *ledger.Tx) { unsent = tx.Unsent() }) // the steward tries again
	for _, to := range unsent {
		if to.Channel == mailroom.RobotChannel {
			p.w.background.Go(func() { _, _ = p.w.bridge.Outbox.Flush(ctx, to) })
		}
	}
}

// blockedError may itself be sent on a checked channel, so it names the rule only by its place.
type blockedError struct {
	rule     blocklist.Rule
	language say.Language
}

func (e blockedError) Error() string {
	return e.language.Say(say.Blocked, filepath.Base(e.rule.File), strconv.Itoa(e.rule.Line))
}

func (p *peering) screen(channel, text string) error {
	list, settings := p.wecom.blocked.Load(), p.w.loaded.Load().settings
	if list == nil || channel != mailroom.RobotChannel && channel != mailroom.WebhookChannel && !settings.Peer.Screens(channel) {
		return nil
	}
	if rule, blocked := list.Check(text); blocked {
		return blockedError{rule, say.Language(settings.Language)}
	}
	return nil
}
