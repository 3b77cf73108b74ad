package desktop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/desktop"
	"github.com/wxflow/wxflow/ops/desktopsim"
)

// BenchmarkPoll needs 2.5 GB of temporary space. Run it with -benchtime 2000x: the writes between
// polls are not timed, so a duration would take far longer than it says.
func BenchmarkPoll(b *testing.B) {
	for _, size := range []struct {
		name  string
		chats int
	}{{"10MB_10chats", 10}, {"1GB_1000chats", 1000}} {
		b.Run(size.name, func(b *testing.B) {
			sim, store := setup(b)
			megabytes := fill(b, sim, size.chats)
			start := time.Now()
			cursor, err := store.End(b.Context(), li)
			require.NoError(b, err)
			first := time.Since(start)
			for _, c := range []struct {
				name, writeTo string
				rows          int
			}{{"idle", "", 0}, {"row_in_another_chat", "wxid_1", 0}, {"new_row", li, 1}} {
				b.Run(c.name, func(b *testing.B) {
					cursor = timePolls(b, sim, store, cursor, c.writeTo, c.rows)
					b.ReportMetric(megabytes, "store-MB")
					b.ReportMetric(float64(first.Milliseconds()), "first-read-ms")
				})
			}
		})
	}
}

// fill writes about 1 MB for each chat. The polled one holds a tenth of the store, so it grows too.
func fill(b *testing.B, sim *desktopsim.Store, chats int) (megabytes float64) {
	rows := slices.Repeat([]desktopsim.Message{{Text: strings.Repeat("字", 300), Time: time.Now().Add(-time.Hour)}}, 880)
	for i := range chats {
		chat := fmt.Sprint("wxid_", i)
		if i%10 == 0 {
			require.NoError(b, sim.Add(li, rows...))
		}
		if i > 0 {
			require.NoError(b, sim.Add(chat, rows...))
		}
	}
	require.NoError(b, sim.Checkpoint())
	require.NoError(b, sim.Receive(li, "starts the next WAL"))
	info, err := os.Stat(filepath.Join(sim.Dir(), "message", "message_0.db"))
	require.NoError(b, err)
	return float64(info.Size()) / 1e6
}

func timePolls(b *testing.B, sim *desktopsim.Store, store *desktop.Store, cursor desktop.Cursor, writeTo string, rows int) desktop.Cursor {
	var took []time.Duration
	var total time.Duration
	for b.Loop() {
		if writeTo != "" {
			require.NoError(b, sim.Receive(writeTo, "在吗"))
		}
		start := time.Now()
		batch, err := store.Poll(b.Context(), li, cursor)
		elapsed := time.Since(start)
		require.NoError(b, err)
		require.Len(b, batch.Messages, rows)
		took, total, cursor = append(took, elapsed), total+elapsed, batch.Cursor
	}
	slices.Sort(took)
	b.ReportMetric(float64(total)/float64(len(took)), "ns/op")
	b.ReportMetric(float64(took[len(took)/2]), "p50-ns")
	b.ReportMetric(float64(took[len(took)*95/100]), "p95-ns")
	return cursor
}
