package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// oldestRows is how many of the messages that have been due longest are read beside a sample.
const oldestRows = 5000

// KeyStatus is one key of a queue.
type KeyStatus struct {
	KeySettings
	// Waiting counts its messages that are due, or that workers have put off for a rate or a limit.
	Waiting Count
	Running int64
	Wait    time.Duration // of the one that has waited longest
	Holds   []Hold        // of its first
	first   int64
}

type keyRow struct {
	Key
	Waiting, Running, First int64
	Wait                    float64
}

// keyRows is the query for the keys with the most waiting, and those with the longest wait, among the rows m of from.
func keyRows(q *Queue, from string, most int) string {
	space := q.keyspace()
	values := make([]string, len(space.columns))
	for i, c := range space.columns {
		values[i] = "min(" + space.shown(c, "m."+sqltext.Name(c.Name)) + ")"
	}
	waiting, since := "m.q_due_at <= statement_timestamp()", "m.q_due_at"
	if q.defers() {
		waiting, since = "("+waiting+" OR m.q_deferred)", "CASE WHEN m.q_deferred THEN m.q_enqueued_at ELSE m.q_due_at END"
	}
	return fmt.Sprintf(`WITH q_keys AS MATERIALIZED (
    SELECT m.q_key AS hash, ARRAY[%[1]s]::text[] AS "values", count(*) FILTER (WHERE m.q_token IS NULL) AS waiting, count(m.q_token) AS running,
        min(m.q_id) FILTER (WHERE m.q_token IS NULL) AS first, extract(epoch FROM statement_timestamp() - %[2]s) AS wait
    FROM %[3]s WHERE m.q_state::text = 'queued' AND (m.q_token IS NOT NULL OR %[4]s) GROUP BY m.q_key)
SELECT to_json(k)::text FROM (
    (SELECT * FROM q_keys ORDER BY waiting DESC, running DESC, hash LIMIT %[5]d) UNION (SELECT * FROM q_keys WHERE waiting > 0 ORDER BY wait DESC, hash LIMIT %[5]d)
) AS k`, strings.Join(values, ", "), instant("min("+since+") FILTER (WHERE m.q_token IS NULL)"), from, waiting, most)
}

// Keys lists up to so many keys with the most waiting, as many with the longest wait, and as many that have settings.
// It reads a sample of a large queue, in a time that does not grow with the queue.
func (q *Queue) Keys(ctx context.Context, most int) ([]KeyStatus, error) {
	if !q.Has("key") {
		return nil, nil
	}
	list, err := waitingKeys(ctx, q, most)
	if err != nil {
		return nil, err
	}
	set, err := q.keyspace().settings(ctx, q.db, "true", most, nil)
	if err != nil {
		return nil, err
	}
	for _, s := range set {
		if !slices.ContainsFunc(list, func(k KeyStatus) bool { return k.Hash == s.Hash }) {
			idle := KeyStatus{KeySettings: s}
			if list = append(list, idle); len(list) > most { // it can have messages all the same
				list[len(list)-1].Waiting.Estimated = true
			}
		}
	}
	keys := make([]Key, len(list))
	for i := range list {
		keys[i] = list[i].Key
	}
	settings, err := q.KeySettings(ctx, keys...)
	for i := 0; err == nil && i < len(list); i++ {
		if list[i].KeySettings = settings[i]; list[i].first != 0 {
			list[i].Holds, err = q.Holds(ctx, list[i].first)
		}
	}
	return list, err
}

func waitingKeys(ctx context.Context, q *Queue, most int) (list []KeyStatus, err error) {
	c := newCounter(q)
	sample, err := c.sample(ctx)
	if err != nil {
		return nil, err
	}
	merge := func(from string, scale float64, timeout time.Duration) error {
		rows, err := read[keyRow](ctx, c.reader, timeout, keyRows(q, from, most), nil)
		for _, row := range rows {
			at := slices.IndexFunc(list, func(k KeyStatus) bool { return k.Hash == row.Hash })
			if at < 0 {
				at, list = len(list), append(list, KeyStatus{KeySettings: KeySettings{Key: row.Key}, Waiting: Count{Estimated: sample.partial}})
			}
			k := &list[at]
			k.Waiting.N, k.Running = max(k.Waiting.N, int64(float64(row.Waiting)*scale)), max(k.Running, row.Running)
			if wait := seconds(row.Wait); wait >= k.Wait {
				k.Wait, k.first = wait, cmp.Or(row.First, k.first)
			}
		}
		return err
	}
	if err = merge(sample.from, 1/sample.share, 0); err != nil {
		return nil, err
	}
	// A sample would miss the small key that has waited longest, and most of what is running.
	for i := 0; sample.partial && i < len(c.parts); i++ {
		for _, state := range []State{Ready, Running} {
			w := c.layout.walk(state)
			from := fmt.Sprintf("(SELECT m.* FROM %s AS m WHERE %s ORDER BY %s LIMIT %d) AS m", c.parts[i].Shown, w.where, w.order(), oldestRows)
			if err := merge(from, 1, fewTime); err != nil && !timedOut(ctx, err) {
				return nil, err
			}
		}
	}
	slices.SortFunc(list, func(a, b KeyStatus) int {
		return cmp.Or(cmp.Compare(b.Waiting.N, a.Waiting.N), cmp.Compare(b.Wait, a.Wait), cmp.Compare(a.Hash, b.Hash))
	})
	return list, nil
}
