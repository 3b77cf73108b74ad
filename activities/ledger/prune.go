package ledger

import (
	"fmt"
	"slices"
	"time"
)

const (
	// pruneBatch keeps a transaction short enough that no turn feels it.
	pruneBatch = 200
	// idsOutlive is how much longer than its content a message's id is kept, since its sender may deliver it again.
	idsOutlive = 4 * 24 * time.Hour
)

// oldRows is the condition that a row's time is before ?1. Rows come in the order of their times, so the search
// ends at the first young one and needs no index. A time after ?2, which is now, came from a wrong clock and ends nothing.
func oldRows(table, order, at string) string {
	return fmt.Sprintf(`%[3]s < ?1 AND %[2]s < coalesce((SELECT %[2]s FROM %[1]s WHERE %[3]s BETWEEN ?1 AND ?2 ORDER BY %[2]s LIMIT 1), 1 << 62)`, table, order, at)
}

var (
	finishedMessages = `SELECT seq FROM inbox WHERE ` + oldRows("inbox", "seq", "stored_at") + ` AND NOT pending
		AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = inbox.turn AND (state != 'ended' OR ended_at >= ?1))`
	// A waiting turn has no start, and is passed over.
	finishedTurns = `SELECT seq FROM turns WHERE ` + oldRows("turns", "seq", "started_at") + ` AND state = 'ended' AND ended_at < ?1`
	// A send's key stops a repeat, so it stays while anything that could post it again is unfinished.
	finishedSends = `SELECT id FROM sends s WHERE ` + oldRows("sends", "id", "created_at") + `
		AND NOT EXISTS (SELECT 1 FROM sends INDEXED BY sends_by_key WHERE key = s.key AND (state IN ('queued', 'held', 'send_started') OR started_at >= ?1))
		AND NOT EXISTS (SELECT 1 FROM turns WHERE id = s.turn)
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE pending AND project = s.project AND stored_at <= s.created_at)`
)

// Prune deletes one batch of what was finished before a time, and says whether to call it again.
// Each kind of row goes only once no row is left that leads to it.
func (tx *Tx) Prune(before time.Time) (more bool) {
	step := func(statement string, before time.Time) bool {
		return tx.exec(statement, asTime(&before), asTime(&tx.Now), pruneBatch) > 0
	}
	return step(`DELETE FROM inbox WHERE seq IN (`+finishedMessages+` AND origin ->> 'source' = 'cli' LIMIT ?3)`, before) ||
		step(`UPDATE inbox SET body = '{}' WHERE seq IN (`+finishedMessages+` AND body != '{}' LIMIT ?3)`, before) ||
		tx.forgetIDs(before.Add(-idsOutlive)) ||
		step(`DELETE FROM turns WHERE seq IN (`+finishedTurns+` LIMIT ?3)`, before) ||
		step(`DELETE FROM sends WHERE id IN (`+finishedSends+` LIMIT ?3)`, before)
}

func (tx *Tx) forgetIDs(before time.Time) (more bool) {
	storedAt := all(tx, itself[int64], `DELETE FROM inbox WHERE seq IN (`+finishedMessages+` LIMIT ?3) RETURNING iif(origin ->> 'source' = 'wechat', stored_at, 0)`,
		asTime(&before), asTime(&tx.Now), pruneBatch)
	if len(storedAt) == 0 {
		return false
	}
	tx.exec("REPLACE INTO meta VALUES ('forgotten', ?)", max(slices.Max(storedAt), tx.newestForgotten()))
	return true
}

func (tx *Tx) newestForgotten() int64 {
	return scalar[int64](tx, "SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'forgotten'")
}

// Forgotten is the time before which a WeChat message may have been run although its id is unknown, or zero.
// It allows for a day between WeChat's clock and ours, and moves by whole days.
func (tx *Tx) Forgotten() time.Time {
	if newest := tx.newestForgotten(); newest != 0 {
		return time.UnixMilli(newest).Add(48 * time.Hour).Truncate(24 * time.Hour)
	}
	return time.Time{}
}

// FilesInUse lists the files of all sends, but for those that were accepted before a time.
func (tx *Tx) FilesInUse(acceptedSince time.Time) []string {
	return all(tx, itself[string], "SELECT file FROM sends INDEXED BY sends_with_file WHERE file != '' AND (state != ? OR started_at >= ?)",
		Accepted, asTime(&acceptedSince))
}
