package workers

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/wxflow/wxflow/activities/ledger"
)

// restAfter outlasts the timers that a turn leaves on the server.
const restAfter = 20 * time.Second

// heapHeadroom is the percentage by which the heap may grow between collections, where Go's default is 100.
// What outlives the turns is scattered over all of that room, and a page with one live object cannot be given back.
const heapHeadroom = 70

// thrift keeps the heap small, and gives memory back once turns have ceased, which an idle Go program does not.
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
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(heapHeadroom)
			}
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
