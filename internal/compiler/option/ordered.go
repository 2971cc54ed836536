package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/stage"
)

const admission = "running workers would disagree with new ones on which of a key's messages may run"

var keyConcurrency = &Option{
	name: "key_concurrency",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.KeyConcurrency, err = positive(value, 10_000)
		return err
	},
	needs:  needsKey,
	text:   func(q *model.Queue) string { return strconv.Itoa(q.Options.KeyConcurrency) },
	change: change{breaks: admission, when: toggled, regrants: started},
}

var ordered = &Option{
	name: "ordered",
	used: func(q *model.Queue) bool { return q.Options.Ordered },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Ordered, err = boolean(value)
		return err
	},
	needs:     needsKey,
	conflicts: []conflict{{"key_concurrency", "an ordered key already runs one message at a time"}},
	text:      func(q *model.Queue) string { return strconv.FormatBool(q.Options.Ordered) },
	change:    change{breaks: admission, regrants: set},
	glue:      func(*model.Queue) []field { return []field{goValue("Ordered", true)} },
}

var onDead = &Option{
	name: "on_dead",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.ContinueOnDead, err = latter(value, "block", "continue")
		return err
	},
	needs: need{[]string{"ordered"}, "a dead message blocks nothing unless the queue is ordered; set ordered = true too, or remove this"},
	text:  func(q *model.Queue) string { return wordIf(q.Options.ContinueOnDead, "continue") },
}

// parking is how both key_concurrency and ordered keep a key to its limit, in a queue that is not fair.
var parking = &Option{
	used: func(q *model.Queue) bool { return q.Options.Parks() },
	store: func(t *storage.Table, _ *model.Queue) {
		t.Index(storage.DueIndex).Where += " AND q_stage <> " + stage.Parked
		// An index on (q_id + 0) cannot tempt the planner in a look-up by id.
		t.Indexes = append(t.Indexes, storage.Index{Suffix: storage.KeyIndex, Keys: "q_stage, q_key, (q_id + 0)", Where: "q_stage < " + stage.Left})
	},
	sql: Slots{
		"waiting":     ` AND {{row.Unparked}}`,
		"lease":       keyedLeaseSQL,
		"lease reads": `, m.q_stage`,
		"statements":  parkingSQL,
	},
}

const keyedLeaseSQL = `
-- name: Lease{{.GoName}} :many
-- Follows the gate. It admits and leases the messages whose keys have room, and
-- parks the others out of the due index. Stages: {{stage.New}} new, {{stage.Parked}} parked, {{stage.Admitted}} admitted, {{stage.Left}} left.
-- Parking takes no slot, so it looks at q_reach rows, and stops before the first that it has no slot for.
WITH q_due AS MATERIALIZED (
    SELECT m.ctid::tid AS q_ctid, m.q_due_at, m.q_id, m.q_key, m.q_stage
    FROM {{.Table}} AS m
    WHERE {{template "span" .}}
      {{template "first free" "q_reach"}}
), q_ranked AS MATERIALIZED (
    SELECT q_due.q_ctid, q_due.q_due_at, q_due.q_id, q_due.q_key, q_due.q_stage,
        row_number() OVER (PARTITION BY q_due.q_key, q_due.q_stage = {{stage.Admitted}} ORDER BY q_due.q_id) AS q_rank
    FROM q_due
), q_judged AS MATERIALIZED (
    SELECT k.q_ctid, k.q_due_at, k.q_id, CASE
        WHEN k.q_stage = {{stage.Admitted}} THEN true
        WHEN k.q_rank > {{template "per key"}} THEN false
        WHEN k.q_rank + {{template "admitted" .}} > {{template "per key"}} THEN false
        ELSE {{if .Options.Ordered}}(SELECT o.q_id FROM {{.Table}} AS o WHERE o.q_stage IN ({{stage.New}}, {{stage.Parked}})
            AND {{template "older" .}} LIMIT 1) IS NULL{{else}}true{{end}}
    END AS q_go
    FROM q_ranked AS k
), q_decided AS MATERIALIZED (
    SELECT k.q_ctid, k.q_go{{template "lease end" .}}
    FROM (SELECT q_judged.q_ctid, q_judged.q_go,
        count(*) FILTER (WHERE q_judged.q_go) OVER (ORDER BY q_judged.q_due_at, q_judged.q_id) AS q_leases FROM q_judged) AS k
    WHERE k.q_leases <= sqlc.arg(q_limit)::integer
){{if .Sharded}}, q_written AS ({{end}}
UPDATE {{.Table}} AS m
SET q_stage = CASE WHEN q_decided.q_go THEN {{stage.Admitted}} ELSE {{stage.Parked}} END,
    q_token = CASE WHEN q_decided.q_go THEN sqlc.arg(q_token)::bigint END,
    q_leased_until = CASE WHEN q_decided.q_go THEN {{if .Sharded}}q_decided.q_until{{else}}clock_timestamp() + sqlc.arg(q_lease)::interval{{end}} END,
    q_attempt = m.q_attempt + q_decided.q_go::integer{{template "lease sets" .}}
FROM q_decided
WHERE m.ctid = q_decided.q_ctid{{.Pin "m"}}
{{- template "lease returning" .}} (SELECT CASE WHEN count(*) >= sqlc.arg(q_reach)::integer OR count(*) FILTER (WHERE q_judged.q_go) >= sqlc.arg(q_limit)::integer
        THEN sqlc.arg(q_limit)::integer ELSE 0 END FROM q_judged)::integer AS q_locked,
    (m.q_stage = {{stage.Parked}})::boolean AS q_parked,{{template "leased columns" .}}`

const parkingSQL = `

-- name: Promote{{.GoName}} :execrows
-- Follows the gate. It admits the oldest parked messages of the keys that have room.
{{- $now := "clock_timestamp()"}}
{{- if .Sharded}}{{$now = "(SELECT q_now FROM q_next)"}}
WITH q_next AS MATERIALIZED (
    SELECT ARRAY({{template "promotable" .}}
    )::tid[] AS q_ctids, clock_timestamp() AS q_now
), q_written AS (
{{- end}}
UPDATE {{.Table}} AS m
SET {{promote "m.q_due_at" $now}}
WHERE m.ctid = ANY ({{if .Sharded}}(SELECT q_ctids FROM q_next)::tid[]{{else}}ARRAY({{template "promotable" .}}
){{end}}){{.Pin "m"}}
{{- if .Sharded}}
RETURNING m.q_id{{template "select written" .}}{{end}};

-- name: Parked{{.GoName}} :many
-- Lists keys that have parked messages, with one step through the index for each.
WITH RECURSIVE q_keys AS (
    SELECT (SELECT min(m.q_key) FROM {{.Table}} AS m WHERE m.q_stage = {{stage.Parked}}{{.Pin "m"}} AND m.q_key >= sqlc.arg(q_from)::bigint)::bigint AS q_key
    UNION ALL
    SELECT (SELECT min(m.q_key) FROM {{.Table}} AS m WHERE m.q_stage = {{stage.Parked}}{{.Pin "m"}} AND m.q_key > q_keys.q_key)::bigint
    FROM q_keys WHERE q_keys.q_key IS NOT NULL
)
SELECT q_keys.q_key::bigint AS q_key FROM q_keys WHERE q_keys.q_key IS NOT NULL LIMIT sqlc.arg(q_limit)::integer;

{{- define "promotable"}}
    SELECT m.ctid FROM {{.Table}} AS m
    WHERE m.ctid = ANY (ARRAY(
        SELECT k.q_ctid
        FROM (SELECT DISTINCT unnest(sqlc.arg(q_keys)::bigint[]) AS q_key) AS q_freed, LATERAL (
            SELECT m.ctid::tid AS q_ctid, m.q_key, m.q_id
            FROM {{.Table}} AS m
            WHERE m.q_stage = {{stage.Parked}} AND m.q_key = q_freed.q_key AND {{row.Queued}}{{.Pin "m"}}
            ORDER BY m.q_id + 0
            LIMIT (SELECT greatest(0, {{template "per key"}} - {{template "admitted" .}}) FROM (SELECT q_freed.q_key) AS k)
        ) AS k
{{- if .Options.Ordered}}
        WHERE (SELECT o.q_id FROM {{.Table}} AS o WHERE o.q_stage = {{stage.New}} AND {{template "older" .}} LIMIT 1) IS NULL
{{- end}}
    )){{.Pin "m"}}
    FOR UPDATE SKIP LOCKED
{{- end}}

{{- define "per key" -}}
coalesce(((SELECT sqlc.arg(q_key_limits)::text::jsonb) ->> k.q_key::text)::integer, sqlc.arg(q_per_key)::integer)
{{- end}}

{{- /* The key's index is the only one that these can use: "+ 0" rules out the primary key, and the cast the due index. */}}
{{- define "admitted" -}}
(SELECT count(*) FROM {{.Table}} AS o WHERE o.q_stage = {{stage.Admitted}} AND o.q_key = k.q_key{{.Pin "o"}}
            AND o.q_state::text {{if .Blocks}}IN ('queued', 'dead', 'unknown'){{else}}= 'queued'{{end}})
{{- end}}
{{- define "older"}}o.q_key = k.q_key AND o.q_id + 0 < k.q_id AND o.q_state::text = 'queued'{{.Pin "o"}}{{end}}`
