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

// BenchmarkPoll compares a store of 10 MB and 10 chats with one of 1 GB and 1,000. It polls them
// in turn, so that both meet the same load. It needs 2.5 GB of temporary space; run it with -benchtime 1000x.
func BenchmarkPoll(b *testing.B) {
	small, large := newBenchStore(b, 10), newBenchStore(b, 1000)
	for _, c := range []struct {
		name, writeTo string
		rows          int
	}{{"idle", "", 0}, {"row_in_another_chat", "wxid_1", 0}, {"new_row", li, 1}} {
		b.Run(c.name, func(b *testing.B) {
			var onSmall, onLarge []float64
			for b.Loop() {
				onSmall = append(onSmall, small.timePoll(b, c.writeTo, c.rows))
				onLarge = append(onLarge, large.timePoll(b, c.writeTo, c.rows))
			}
			b.ReportMetric(0, "ns/op") // would count the writes
			b.ReportMetric(percentile(onSmall, 50), "10MB-p50-µs")
			b.ReportMetric(percentile(onSmall, 95), "10MB-p95-µs")
			b.ReportMetric(percentile(onLarge, 50), "1GB-p50-µs")
			b.ReportMetric(percentile(onLarge, 95), "1GB-p95-µs")
			b.ReportMetric(percentile(onLarge, 50)/percentile(onSmall, 50), "p50-ratio")
		})
	}
}

func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

type benchStore struct {
	sim    *desktopsim.Store
	store  *desktop.Store
	cursor desktop.Cursor
}

// newBenchStore writes about 1 MB for each chat. The polled one holds a tenth of the store, so it grows too.
func newBenchStore(b *testing.B, chats int) *benchStore {
	sim, store := setup(b)
	rows := slices.Repeat([]desktopsim.Message{{Text: strings.Repeat("字", 1250), Time: time.Now().Add(-time.Hour)}}, 230)
	for i := range chats {
		if i%10 == 0 {
			require.NoError(b, sim.Add(li, rows...))
		}
		if i > 0 {
			require.NoError(b, sim.Add(fmt.Sprint("wxid_", i), rows...))
		}
	}
	require.NoError(b, sim.Checkpoint())
	require.NoError(b, sim.Receive(li, "starts the next WAL"))
	info, err := os.Stat(filepath.Join(sim.Dir(), "message", "message_0.db"))
	require.NoError(b, err)
	start := time.Now()
	cursor, err := store.End(b.Context(), li)
	require.NoError(b, err)
	b.Logf("%d chats, %d MB, first read %v", chats, info.Size()/1e6, time.Since(start))
	return &benchStore{sim, store, cursor}
}

func (s *benchStore) timePoll(b *testing.B, writeTo string, rows int) (microseconds float64) {
	if writeTo != "" {
		require.NoError(b, s.sim.Receive(writeTo, "在吗"))
	}
	start := time.Now()
	batch, err := s.store.Poll(b.Context(), li, s.cursor)
	elapsed := time.Since(start)
	require.NoError(b, err)
	require.Len(b, batch.Messages, rows)
	s.cursor = batch.Cursor
	return float64(elapsed) / float64(time.Microsecond)
}
