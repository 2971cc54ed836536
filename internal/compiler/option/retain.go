package option

import (
	"fmt"
	"maps"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

var (
	retain = retention{
		name: "retain", state: "done",
		period: func(o *model.Options) *time.Duration { return &o.Retain },
		change: change{unset: "without retain nothing prunes the rows already kept; delete those with q_state = 'done' when you no longer need them"},
		sql: Slots{
			"succeed":      `UPDATE {{.Table}} AS m SET {{.Ending.Done "statement_timestamp()"}}{{template "success sets" .}}`,
			"succeed from": `FROM`,
		},
	}.option()

	retainDead = retention{
		name: "retain_dead", state: "dead", goName: "Dead",
		period: func(o *model.Options) *time.Duration { return &o.RetainDead },
		spared: `{{if .Blocks}}
      AND m.q_stage = {{stage.Left}} -- one that blocks its key waits for an operator{{end}}`,
		change: change{added: "workers will delete the dead messages that are older than retain_dead, also those that are there now"},
	}.option()

	retainCancelled = retention{
		name: "retain_cancelled", state: "cancelled", goName: "Cancelled",
		period: func(o *model.Options) *time.Duration { return &o.RetainCancelled },
		change: change{added: "workers will delete the cancelled messages that are older than retain_cancelled, also those that are there now"},
	}.option()
)

// countPruned ends a statement that prunes failed messages, so that their groups go on counting them as failed.
const countPruned = `{{if .Options.Groups}}
WHERE (
    SELECT count(qgen.count_members({{sqlString .Namespace}}, {{sqlString .Name}}, q_pruned.q_group, 0, q_pruned.q_count))
    FROM (SELECT q_written.q_group, count(*) AS q_count FROM q_written GROUP BY q_written.q_group) AS q_pruned
) >= 0{{end}}`

// retention is an option that has workers delete the messages of one final state after a time.
type retention struct {
	name, state string
	goName      string // the state, in the names of its statement and of its field in glue.Options
	period      func(*model.Options) *time.Duration
	spared      string // continues the condition for the rows to delete
	change      change
	sql         Slots
}

func (r retention) option() *Option {
	fails := r.state != "done"
	slots := Slots{"statements": fmt.Sprintf(pruneSQL, r.goName, r.state, r.spared, wordIf(fails, "{{if .Options.Groups}}, m.q_group{{end}}"), wordIf(fails, countPruned))}
	r.change.regrants = func(c *Change, name string) bool { return fails && started(c, name) && c.Now.Has("groups") }
	maps.Copy(slots, r.sql)
	return &Option{
		name: r.name,
		used: func(q *model.Queue) bool { return *r.period(&q.Options) > 0 },
		read: func(q *model.Queue, value string) (err error) {
			*r.period(&q.Options), err = durationOrNone(value, time.Millisecond, longest)
			return err
		},
		text: func(q *model.Queue) string { return durationText(*r.period(&q.Options)) },
		store: func(t *storage.Table, _ *model.Queue) {
			t.Indexes = append(t.Indexes, storage.Index{Suffix: "_q_" + r.state, Keys: "q_finished_at", Where: "q_state = '" + r.state + "'"})
		},
		grants: func(_ *model.Schema, q *model.Queue) Grants {
			return Grants{Worker: []Grant{{wordIf(fails && q.Options.Groups, "EXECUTE"), "FUNCTION qgen.count_members"}}}
		},
		change: r.change,
		sql:    slots,
		glue:   func(q *model.Queue) []field { return []field{goDuration("Retain"+r.goName, *r.period(&q.Options))} },
	}
}

// The state comes first in its name, as PruneDeadLetter could be the statement of a queue dead_letter.
const pruneSQL = `

-- name: %[1]sPrune{{.GoName}} :one
WITH q_old AS MATERIALIZED (
    SELECT m.ctid::tid AS q_ctid
    FROM {{.Table}} AS m
    WHERE m.q_state = '%[2]s'{{.Pin "m"}}%[3]s
      AND m.q_finished_at >= sqlc.arg(q_from)::timestamptz
      AND m.q_finished_at < now() - sqlc.arg(q_retain)::interval
    ORDER BY m.q_finished_at
    LIMIT sqlc.arg(q_limit)::integer
    FOR UPDATE SKIP LOCKED
), q_written AS (
    DELETE FROM {{.Table}} AS m
    WHERE m.ctid = ANY (ARRAY(SELECT q_ctid FROM q_old)){{.Pin "m"}}
    RETURNING m.q_finished_at%[4]s
)
SELECT count(*) AS q_count, max(q_written.q_finished_at)::timestamptz AS q_last FROM q_written%[5]s;`
