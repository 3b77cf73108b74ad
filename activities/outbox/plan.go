package outbox

import (
	"slices"
	"strings"

	"github.com/wxflow/wxflow/activities/ledger"
)

// roomAfterFiles is what the agent's files leave for a question and the answer.
const roomAfterFiles = 2

// step is the next thing to do for a recipient: send some bubbles as one, or set them aside.
type step struct {
	bubbles []ledger.Send
	// aside, if set, is the verdict that they get without a request.
	aside Verdict
	// asFile says that their joined text goes as a file.
	asFile bool
}

// plan decides on the head of a recipient's queue.
func plan(queue []ledger.Send, window Window, form Form) step {
	head := queue[0]
	// Half of the allowance stays free for questions and the final answer.
	spare := window.left() - window.Allowance/2
	switch {
	case window.Gone != "":
		return setAside(queue, ledger.Failed, window.Gone)
	case window.Shut != "":
		return setAside(queue, ledger.Held, window.Shut)

	case isOptional(head):
		if spare <= 0 {
			return setAside(queue[:1], ledger.Held, "the allowance is kept for the answer")
		}
		return step{bubbles: merge(leading(queue, isOptional), form)}

	case isBacklog(head):
		if spare <= 0 {
			return setAside(leading(queue, isBacklog), ledger.Held, "the allowance is kept for the answer")
		}
		texts := leading(queue, func(s ledger.Send) bool { return isBacklog(s) && s.File == "" })
		if form.Files && bubblesNeeded(texts, form) > spare {
			return step{bubbles: texts, asFile: true}
		} else if len(texts) > 0 {
			return step{bubbles: merge(texts, form)}
		}

	case head.Kind == ledger.KindFile && window.left() <= min(roomAfterFiles, window.Allowance/2):
		return setAside(leading(queue, func(s ledger.Send) bool { return s.Key == head.Key }), ledger.Held, "the allowance is kept for the answer")
	}
	return step{bubbles: queue[:1]}
}

func setAside(bubbles []ledger.Send, state ledger.SendState, why string) step {
	return step{bubbles: bubbles, aside: Verdict{State: state, Detail: why}}
}

// isOptional bubbles are of no use later, so they are dropped where others are held.
func isOptional(s ledger.Send) bool {
	return s.File == "" && (s.Kind == ledger.KindProgress || s.Kind == ledger.KindEcho)
}

// A question that was held still has a turn waiting on it, so it is not rationed like the rest.
func isBacklog(s ledger.Send) bool { return s.Backlog && s.Kind != ledger.KindQuestion }

func leading(queue []ledger.Send, belongs func(ledger.Send) bool) []ledger.Send {
	if end := slices.IndexFunc(queue, func(s ledger.Send) bool { return !belongs(s) }); end >= 0 {
		return queue[:end]
	}
	return queue
}

// merge takes as many of the texts as fit one bubble.
func merge(texts []ledger.Send, form Form) []ledger.Send {
	if texts[0].Small {
		form = form.small()
	}
	count := 1
	for count < len(texts) && form.fits(join(texts[:count+1])) {
		count++
	}
	return texts[:count]
}

func bubblesNeeded(texts []ledger.Send, form Form) (count int) {
	for ; len(texts) > 0; count++ {
		texts = texts[len(merge(texts, form)):]
	}
	return count
}

func join(bubbles []ledger.Send) string {
	texts := make([]string, len(bubbles))
	for i, bubble := range bubbles {
		texts[i] = bubble.Text
	}
	return strings.Join(texts, "\n\n")
}
