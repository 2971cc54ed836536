package admin

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/stage"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// Hold is a reason why a message has not started.
type Hold struct {
	// By is "paused key", an option, or "limit" and a limit's name. Scripts depend on it.
	By  string
	Why string // a whole sentence, which can hold users' data
}

// heldRow is what decides the holds of a message that waits.
type heldRow struct {
	Key      int64
	Limits   []int64 // its key in each
	Admitted int     // others of its key
	Ahead    int64   // in an ordered queue, the message that it waits for
	Deferred bool
}

// Holds says what keeps a message from starting, beyond its due time and free slots. It gives none for one that is leased or has ended.
func (q *Queue) Holds(ctx context.Context, id int64) (holds []Hold, err error) {
	if !q.Has("key") && len(q.Uses) == 0 {
		return nil, nil
	}
	limits, err := q.Limits(ctx)
	var found []heldRow
	for parts := q.Parts(); err == nil && len(found) == 0 && len(parts) > 0; parts = parts[1:] {
		var p params
		found, err = read[heldRow](ctx, newReader(q), 0, heldQuery(q, parts[0], limits, p.add(strconv.FormatInt(id, 10), "bigint")), p)
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if q.Has("key") {
		if holds, err = keyHolds(ctx, q, found[0]); err != nil {
			return nil, err
		}
	}
	for i, l := range limits {
		why, err := l.hold(ctx, &Key{Hash: found[0].Limits[i]})
		if err != nil {
			return nil, err
		} else if why != "" {
			holds = append(holds, Hold{"limit " + l.Name, why})
		}
	}
	return holds, nil
}

func heldQuery(q *Queue, part Part, limits []*SharedLimit, id string) string {
	hashes := make([]string, len(limits))
	for i, l := range limits {
		hashes[i] = l.hashOf()
	}
	fields := "'limits', ARRAY[" + strings.Join(hashes, ", ") + "]::bigint[]"
	if q.Has("key") {
		fields += ", 'key', m.q_key"
	}
	if q.defers() {
		fields += ", 'deferred', m.q_deferred"
	}
	if q.LimitsKeys() {
		admitted, inLine := "m.q_stage = "+stage.Admitted, "m.q_stage = "+stage.Parked
		if q.Draws() {
			admitted, inLine = row.Admitted, row.InLine
		}
		// others is about the rows of the message's key, unless it has been admitted itself.
		others := func(what, where string) string {
			return fmt.Sprintf("(SELECT (SELECT %s FROM %s AS m WHERE %s AND m.q_key = k.q_key) FROM (SELECT m.q_key, m.q_id) AS k WHERE m.q_stage <> %s)",
				what, part.Shown, where, stage.Admitted)
		}
		if q.Has("ordered") {
			fields += ", 'ahead', coalesce(" + others("min(m.q_id + 0)", admitted) + ", nullif(" + others("min(m.q_id + 0)", inLine) + ", m.q_id))"
		} else {
			fields += ", 'admitted', " + others("count(*)", admitted+" AND "+row.Queued)
		}
	}
	return fmt.Sprintf("SELECT json_build_object(%s)::text FROM %s AS m WHERE m.q_id = %s AND %s AND m.q_token IS NULL", fields, part.Shown, id, row.Queued)
}

func keyHolds(ctx context.Context, q *Queue, m heldRow) (holds []Hold, err error) {
	settings, err := q.keyspace().of(ctx, q.db, Key{Hash: m.Key})
	if err != nil {
		return nil, err
	}
	most, _ := strconv.Atoi(q.Options["key_concurrency"])
	if settings[0].Concurrency > 0 {
		most = settings[0].Concurrency
	}
	add := func(applies bool, by, why string) {
		if applies {
			holds = append(holds, Hold{by, why})
		}
	}
	add(settings[0].PausedAt != nil, "paused key", "Its key is paused.")
	add(m.Ahead != 0, "ordered", fmt.Sprintf("It waits for message %d of its key.", m.Ahead))
	add(most > 0 && m.Admitted >= most, "key_concurrency", fmt.Sprintf("Its key has %s under way, and may have %d.", prose.Many(int64(m.Admitted), "message"), most))
	add(m.Deferred && q.Has("key_rate") && settings[0].PausedAt == nil, "key_rate", "Its key's backlog is spread out at the key's rate.")
	return holds, nil
}

// hold says why one key of a limit starts no message now, if it does not.
func (l *SharedLimit) hold(ctx context.Context, key *Key) (string, error) {
	settings, err := l.KeySettings(ctx, *key)
	if err != nil {
		return "", err
	}
	u, err := l.Usage(ctx, key)
	switch terms := settings[0].Terms().Over(l.Terms()); {
	case err != nil:
		return "", err
	case u.Throttled > 0:
		return fmt.Sprintf("A handler returned Throttled, so the limit %s starts nothing for another %s.", l.Name, prose.Duration(u.Throttled)), nil
	case terms.Concurrency > 0 && u.Running >= terms.Concurrency:
		return fmt.Sprintf("The limit %s has %s running, and allows %d.", l.Name, prose.Many(int64(u.Running), "handler"), terms.Concurrency), nil
	case terms.Rate.Count > 0 && u.Next > 0:
		return fmt.Sprintf("The limit %s is at its rate of %s.", l.Name, prose.Rate(terms.Rate.PerSecond(), terms.Rate.Period())), nil
	case len(u.Waiting) > 0:
		return fmt.Sprintf("Messages are waiting for the limit %s.", l.Name), nil
	}
	return "", nil
}
