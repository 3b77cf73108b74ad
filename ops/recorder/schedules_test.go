//go:build record

package recorder

import (
	"testing"

	"github.com/wxflow/wxflow/workflows/say"
)

func TestSchedules(t *testing.T) {
	record(t, "schedules", func(s *take) {
		alice := s.Project("web", "alice")
		s.Start()
		s.ask(alice, "/schedule", say.NoSchedules)
		s.ask(alice, "/schedule what", say.Usage)
		s.ask(alice, "/schedule remove nothing", say.ScheduleUnknown)
		s.ScheduleSoon("web", "soon", "by a tick")
		s.see(alice, "echo: by a tick")

		call := func(when string) string {
			return `!tool schedule_prompt {"name":"prs","text":"summarise","timezone":"UTC",` + when + "}\n!result"
		}
		s.turn(alice, call(`"every":"1s"`), "out of range")
		s.ask(alice, call(`"at":"12:00"`), say.HowToConfirm)
		s.turn(alice, "no", "did not confirm")
		s.ask(alice, call(`"every":"1h"`), say.HowToConfirm)
		s.ask(alice, "/abort", say.Aborted)
		s.ask(alice, call(`"cron":"0 9 29 2 *"`), say.HowToConfirm)
		s.turn(alice, "yes", "Scheduled as prs")

		s.hold(alice, "busy")
		s.OK("schedule", "run", "prs")
		s.ask(alice, "/schedule", say.SchedulesHere)
		s.Model.Open("busy")
		s.see(alice, "echo: summarise")
		s.ask(alice, "/schedule remove prs", say.ScheduleRemoved)
		s.configure("ui_timeout", "1s")
		s.turn(alice, call(`"every":"1h"`), "Not scheduled: the user did not confirm")
	})
}
