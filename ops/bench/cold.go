package main

import (
	"math/rand/v2"
	"time"

	"github.com/wxflow/wxflow/workers/control"
)

const firstTurns = 100

// afterRelease must tell a tenth from noise, while Pi's own start varies by a third and has no one usual time.
// So it takes many samples, compares their means, and leaves the order within each pair to chance.
func afterRelease(r *rig) {
	phone := r.projects("p", 1)[0]
	r.start()
	r.turn(phone)
	r.release("p0")
	r.Model.SetDelay(modelDelay)
	asked := r.watchModel()

	var ours, toProcess, toModel, toAnswer, pi, piToModel, piToAnswer samples
	pair := []func(began time.Time){func(began time.Time) {
		took := r.turn(phone)
		_, born := processTimes(must(r.Status(r.ctx)).Projects[0].AgentPID)
		ours, toProcess, toModel = append(ours, took), append(toProcess, born.Sub(began)), append(toModel, asked().Sub(born))
		toAnswer = append(toAnswer, took-asked().Sub(began)-modelDelay)
		r.release("p0")
	}, func(began time.Time) {
		took := r.piFromNothing()
		pi, piToModel, piToAnswer = append(pi, took), append(piToModel, asked().Sub(began)), append(piToAnswer, took-asked().Sub(began)-modelDelay)
	}}
	chance := rand.New(rand.NewPCG(1, 1))
	for range firstTurns {
		for _, i := range chance.Perm(len(pair)) {
			time.Sleep(thinkTime)
			pair[i](time.Now())
		}
	}
	compare("First turn after a release, mean", ours.mean(), pi.mean(), 1.1)

	r.note("| Where a first turn's time goes, beside the model | Mean | Pi directly |\n|---|---|---|")
	r.note("| phone to Pi's process | %s | |", ms(toProcess.mean()))
	r.note("| Pi's process to the model | %s | %s |", ms(toModel.mean()), ms(piToModel.mean()))
	r.note("| model to the answer | %s | %s |", ms(toAnswer.mean()), ms(piToAnswer.mean()))
	r.note("| the whole turn with the model: p5, p50 and p95 | %s | %s |\n", ours.spread(), pi.spread())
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
	}, r.piFromNothing, func() time.Duration {
		pi := r.startPi()
		defer pi.stop()
		pi.ask(map[string]string{"type": "get_state"}, "response")
		time.Sleep(time.Second)
		return pi.turn()
	})
	compare("First turn with `idle_timeout = 0`, p50", all[0].median(), all[1].median(), 0.4)
	compare("The least that can be: the first turn of a Pi that is already up, p50", all[2].median(), all[1].median(), 0)
}
