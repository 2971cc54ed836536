package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

var groups = &Option{
	name: "groups",
	used: func(q *model.Queue) bool { return q.Options.Groups },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Groups, err = boolean(value)
		return err
	},
	text:    func(q *model.Queue) string { return strconv.FormatBool(q.Options.Groups) },
	columns: []storage.Column{{Name: "q_group", Type: "bigint"}},
	store: func(t *storage.Table, _ *model.Queue) {
		t.Indexes = append(t.Indexes, storage.Index{Suffix: "_q_group", Keys: "q_group, q_finished_at, (q_id + 0)", Where: "q_group IS NOT NULL"})
	},
	functions: func(string, *model.Queue) []storage.Function { return []storage.Function{memberCounter} },
	control:   Control{Table: "qgen.groups"},
	grants: func(s *model.Schema, _ *model.Queue) Grants {
		return Grants{
			Client:   "SELECT (q_group, q_state)",
			Producer: []Grant{controlNamespace, {Write, "qgen.groups"}, {"USAGE", "SEQUENCE qgen.groups_id_seq"}},
			Worker:   []Grant{{All, "qgen.groups"}},
			Feeds:    s.Queues, // a group's completion message can go to any
		}
	},
	change: change{
		added:  "running workers finish members without completing their group; replace them before you open one",
		breaks: "running workers read q_group, which is dropped with the groups that have not completed", when: removed,
		regrants: started,
	},
	sql: Slots{
		"enqueue columns": `q_group, `,
		"enqueue values":  joinSQL,
		"each input":      `, unnest(sqlc.arg(q_groups)::bigint[]) AS q_group`,
		"each keeps":      `, q_text.q_group`,
		"leased":          `, coalesce(m.q_group, 0)::bigint AS q_group`,
		"statements":      groupsSQL,
	},
	glue: func(q *model.Queue) []field { return []field{goValue("Groups", q.Options.Groups)} },
}

// joinSQL joins the call's group once, and a message's own for each that has one.
const joinSQL = `{{$queue := printf "%s, %s" (sqlString .Namespace) (sqlString .Name)}}
{{- if .Many}}coalesce(qgen.join_group({{$queue}}, nullif(q_input.q_group, 0)), {{end -}}
(SELECT qgen.join_group({{$queue}}, nullif(sqlc.arg(q_group)::bigint, 0))){{if .Many}}){{end}}, `

// memberCounter counts the members that each statement really adds, whoever sends it. It is in the
// queue's own namespace, so that a dump of that can be restored without the control tables.
var memberCounter = storage.Function{
	Suffix:  storage.CountFunction,
	Trigger: "AFTER INSERT ON %s REFERENCING NEW TABLE AS q_added FOR EACH STATEMENT",
	Returns: "trigger SECURITY DEFINER SET search_path = pg_catalog, pg_temp",
	Body: `DECLARE
    q_joined record;
BEGIN
    FOR q_joined IN SELECT m.q_group, count(*) AS q_count FROM q_added AS m WHERE m.q_group IS NOT NULL GROUP BY m.q_group LOOP
        PERFORM qgen.count_members(TG_TABLE_SCHEMA, TG_TABLE_NAME, q_joined.q_group, q_joined.q_count, 0);
    END LOOP;
    RETURN NULL;
END`,
}

const groupsSQL = `

-- name: Spent{{.GoName}} :many
-- Returns the groups that have no member left. The newest is the likeliest to be.
SELECT q_input.q_group::bigint AS q_group
FROM (SELECT unnest(sqlc.arg(q_groups)::bigint[]) AS q_group) AS q_input
WHERE (
    SELECT m.q_id FROM {{.Table}} AS m
    WHERE m.q_group = q_input.q_group AND m.q_finished_at IS NULL AND {{row.Queued}}
    ORDER BY m.q_finished_at DESC, m.q_id + 0 DESC
    LIMIT 1
) IS NULL;

-- name: Failures{{.GoName}} :one
SELECT (count(*) + qgen.pruned_members({{sqlString .Namespace}}, {{sqlString .Name}}, sqlc.arg(q_group)::bigint))::bigint AS q_count
FROM {{.Table}} AS m
WHERE m.q_group = sqlc.arg(q_group)::bigint AND m.q_state::text IN ('dead', 'unknown', 'cancelled');`
