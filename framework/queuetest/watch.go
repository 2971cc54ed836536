package queuetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/stage"
	"github.com/qgen-go/qgen/internal/store/step"
)

// choreKind is a reason why a drain is not over.
type choreKind int

const (
	handling choreKind = iota
	leasing
	admitting
	completing
	pruning
	firing // last, as it waits for the others
)

// chore is something that a worker has yet to do in a queue.
type chore struct {
	queue string
	kind  choreKind
}

// watch finds the chores of a worker's queues. It does so in one statement, whose
// one snapshot cannot miss work that passes from one queue to another.
type watch struct {
	namespace string
	queues    []*admin.Queue
	sql       string // $1 is the namespace, and $2 the queues' names
}

func newWatch(worker engine.Rehearsal, all []*admin.Queue) (watch, error) {
	w := watch{namespace: worker.Namespace()}
	parts := []string{fmt.Sprintf(
		"SELECT s.name, %d, s.next_at FROM qgen.schedules s WHERE s.namespace = $1 AND s.name = ANY ($2::text[]) AND s.next_at <= now()", firing)}
	for n, name := range worker.Queues() {
		i := slices.IndexFunc(all, func(q *admin.Queue) bool { return q.Namespace == w.namespace && q.Name == name })
		if i < 0 {
			return w, fmt.Errorf("the database has no queue %s.%s; pass the generated Migrate to queuetest.Database", w.namespace, name)
		}
		w.queues = append(w.queues, all[i])
		nameSQL := fmt.Sprintf("($2::text[])[%d]", n+1)
		for kind, condition := range conditions(all[i], worker.Declared[name], nameSQL) {
			if condition != "" {
				parts = append(parts, fmt.Sprintf("SELECT %s, %d, NULL WHERE %s", nameSQL, kind, condition))
			}
		}
	}
	w.sql = "SELECT name, kind FROM (" + strings.Join(parts, "\nUNION ALL ") + ") AS chores (name, kind, at) GROUP BY name, kind ORDER BY kind, min(at), name"
	return w, nil
}

// conditions gives, by kind, the SQL that is true while a queue has such a chore.
func conditions(q *admin.Queue, options engine.Options, nameSQL string) (is [firing]string) {
	exists := func(alias, where string) string {
		return fmt.Sprintf("EXISTS (SELECT FROM %s %s WHERE %s)", q.Table(), alias, where)
	}
	unpaused := "(SELECT q.paused_at IS NULL FROM qgen.queues q WHERE q.namespace = $1 AND q.name = " + nameSQL + ") AND "
	ready := "m.q_state = 'queued' AND m.q_token IS NULL AND m.q_due_at <= (SELECT now())"
	if options.KeySettings {
		ready += " AND " + setting("k.paused_at", "m", nameSQL) + " IS NULL"
	}
	if q.LimitsKeys() {
		// A message that waits for room is the worker's to admit, once there is some.
		waiting := "m.q_stage = " + stage.Parked
		if q.Draws() {
			waiting, ready = ready+" AND "+row.InLine, ready+" AND "+row.Drawn
		} else {
			ready += " AND " + row.Unparked
		}
		is[admitting] = unpaused + admissible(q, options, waiting, nameSQL)
	}
	is[leasing] = unpaused + exists("m", ready)
	is[handling] = exists("m", "m.q_state = 'queued' AND m.q_token IS NOT NULL")
	if options.Groups {
		is[completing] = "EXISTS (SELECT FROM qgen.groups g WHERE g.namespace = $1 AND g.name = " + nameSQL +
			" AND g.then_queue IS NOT NULL AND NOT " + exists("m", "m.q_group = g.id AND m.q_state = 'queued'") + ")"
	}
	if options.Children {
		is[completing] = strings.TrimPrefix(is[completing]+" OR EXISTS (SELECT FROM "+step.TablesOf(q.Namespace, q.Name).Wakes+")", " OR ")
	}
	var old []string
	retain := func(period time.Duration, which string) {
		if period > 0 {
			old = append(old, exists("m", fmt.Sprintf("%s AND m.q_finished_at < (SELECT now() - interval '%s')", which, sqltext.Interval(period))))
		}
	}
	dead := "m.q_state = 'dead'"
	if q.Blocks() {
		dead += " AND m.q_stage = " + stage.Left
	}
	retain(options.Retain, "m.q_state = 'done'")
	retain(options.RetainDead, dead)
	retain(options.RetainCancelled, "m.q_state = 'cancelled'")
	is[pruning] = strings.Join(old, " OR ")
	return is
}

// setting is the SQL for something of the row k of qgen.keys, for the key of a row with an alias.
func setting(what, alias, nameSQL string) string {
	return fmt.Sprintf("(SELECT %s FROM qgen.keys k WHERE k.namespace = $1 AND k.name = %s AND k.key = %s.q_key)", what, nameSQL, alias)
}

// admissible is the SQL for whether a key with room has a row m that waits for that.
func admissible(q *admin.Queue, options engine.Options, waiting, nameSQL string) string {
	holding, inTurn, room := "'queued'", "", fmt.Sprint(options.PerKey)
	if q.Blocks() {
		holding += ", 'dead', 'unknown'"
	}
	if q.Has("ordered") {
		inTurn = fmt.Sprintf(" AND NOT EXISTS (SELECT FROM %s o WHERE o.q_stage = %s AND o.q_key = w.q_key AND o.q_id < w.q_id AND o.q_state = 'queued')", q.Table(), stage.New)
	}
	if options.KeySettings {
		room = "coalesce(" + setting("CASE WHEN k.paused_at IS NULL THEN k.concurrency ELSE 0 END", "w", nameSQL) + ", " + room + ")"
	}
	return fmt.Sprintf(`EXISTS (
		SELECT FROM (SELECT m.q_key, min(m.q_id) AS q_id FROM %[1]s m WHERE %[2]s AND m.q_state = 'queued' GROUP BY m.q_key) w
		WHERE (SELECT count(*) FROM %[1]s o WHERE o.q_stage = `+stage.Admitted+` AND o.q_key = w.q_key AND o.q_state IN (%[3]s)) < %[4]s%[5]s)`,
		q.Table(), waiting, holding, room, inTurn)
}

// look returns the chores by kind. Of the schedules, the one that is due longest comes first.
func (w watch) look(ctx context.Context, conn *pgx.Conn) ([]chore, error) {
	names := make([]string, len(w.queues))
	for i, q := range w.queues {
		names[i] = q.Name
	}
	rows, _ := conn.Query(ctx, w.sql, w.namespace, names) // the rows carry its error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c chore, err error) {
		err = row.Scan(&c.queue, &c.kind)
		return c, err
	})
}
