package main

import (
	"time"

	"github.com/wxflow/wxflow/workers/control"
)

// firstTurns is large because Pi's own start varies by more than the target allows us to add.
const firstTurns = 60

func afterRelease(r *rig) {
	phone := r.projects("p", 1)[0]
	r.start()
	r.Model.SetDelay(modelDelay)
	asked := r.watchModel()

	var toProcess, toModel, toAnswer, piToModel, piToAnswer samples
	all := alternate(1, firstTurns, func() time.Duration {
		defer r.release("p0")
		began := time.Now()
		took := r.turn(phone)
		_, born := processTimes(must(r.Status(r.ctx)).Projects[0].AgentPID)
		toProcess, toModel = append(toProcess, born.Sub(began)), append(toModel, asked().Sub(born))
		toAnswer = append(toAnswer, took-asked().Sub(began)-modelDelay)
		return took
	}, func() time.Duration {
		began := time.Now()
		took := r.piFromNothing()
		piToModel, piToAnswer = append(piToModel, asked().Sub(began)), append(piToAnswer, took-asked().Sub(began)-modelDelay)
		return took
	})
	compare("First turn after a release, p50", all[0].median(), all[1].median(), 1.1)

	r.note("| Where a first turn's time goes, beside the model | p50 | Pi directly |\n|---|---|---|")
	r.note("| phone to Pi's process | %s | |", ms(toProcess[1:].median()))
	r.note("| Pi's process to the model | %s | %s |", ms(toModel[1:].median()), ms(piToModel[1:].median()))
	r.note("| model to the answer | %s | %s |", ms(toAnswer[1:].median()), ms(piToAnswer[1:].median()))
	r.note("| the whole turn, model included, from p5 to p95 | %s | %s |\n", all[0].spread(), all[1].spread())
}

func withKeptAgent(r *rig) {
	phone := r.projects("p", 1)[0]
	r.Set("idle_timeout", "0s")
	r.Model.SetDelay(modelDelay)
	all := alternate(1, 15, func() time.Duration {
		r.start()
		defer r.Worker().Kill()
		defer func() { must(control.WindDown.Do(r.ctx, r.Folders, control.None{})) }()
		r.until(func(s control.Status) bool { return s.Projects[0].ActiveSession != "" })
		time.Sleep(time.Second)
		return r.turn(phone)
	}, r.piFromNothing)
	compare("First turn with `idle_timeout = 0`, p50", all[0].median(), all[1].median(), 0.4)
}
