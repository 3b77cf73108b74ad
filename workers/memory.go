package workers

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
)

// restAfter outlasts the timers that a turn leaves on the server.
const restAfter = 20 * time.Second

// thrift gives memory back once turns have ceased. Left alone, an idle Go program keeps room for twice what it holds.
func thrift() feature {
	ended := make(chan struct{}, 1)
	return feature{
		turnEnded: func(ledger.Turn) {
			select {
			case ended <- struct{}{}:
			default:
			}
		},
		run: func(ctx context.Context) {
			var rest <-chan time.Time
			for {
				select {
				case <-ended:
					rest = time.After(restAfter)
				case <-rest:
					debug.FreeOSMemory()
				case <-ctx.Done():
					return
				}
			}
		},
	}
}
