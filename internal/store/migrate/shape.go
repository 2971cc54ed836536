package migrate

import (
	"context"
	"regexp"
	"slices"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// shape describes what migrations build, with a line for each part. It leaves
// out what an administrator may tune: privileges, storage parameters, and
// tables and indexes of their own. It does not have the order of columns or labels.
type shape struct {
	queues  []string
	control []string // qgen's own tables
}

const shapeQuery = `
	WITH tables AS (` + ownTables + `),
	types AS (
		SELECT t.* FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
		WHERE nspname = $1::text AND typtype IN ('e', 'd'))
	SELECT ARRAY(
		SELECT concat_ws(' ', 'the column', relname || '.' || attname, format_type(atttypid, atttypmod),
		                 CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid))
		FROM tables t JOIN pg_catalog.pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
		LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		UNION ALL
		SELECT 'the index of ' || pg_get_indexdef(indexrelid)
		FROM tables t JOIN pg_catalog.pg_index ON indrelid = t.oid AND indisvalid
		JOIN pg_catalog.pg_class i ON i.oid = indexrelid AND starts_with(i.relname, t.relname || '_q_')
		UNION ALL
		SELECT concat_ws(' ', 'the constraint', conname, pg_get_constraintdef(oid)) FROM pg_catalog.pg_constraint
		WHERE contype = 'c' AND (conrelid IN (SELECT oid FROM tables) OR contypid IN (SELECT oid FROM types))
		UNION ALL
		SELECT concat_ws(' ', 'the domain', typname, format_type(typbasetype, typtypmod),
		                 CASE WHEN typnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(typdefaultbin, 0))
		FROM types WHERE typtype = 'd'
		UNION ALL
		SELECT format('the function %s(%s) whose body has the hash %s', proname, array_to_string(proargnames, ', '), md5(regexp_replace(prosrc, '[[:space:]]', '', 'g')))
		FROM tables t JOIN pg_catalog.pg_class c ON c.oid = t.oid
		JOIN pg_catalog.pg_proc ON pronamespace = relnamespace AND proname IN (t.relname || '_q_enqueue', t.relname || '_q_count')
		UNION ALL
		SELECT 'the trigger ' || tgname FROM tables t JOIN pg_catalog.pg_trigger ON tgrelid = t.oid AND tgname = relname || '_q_count'
		UNION ALL
		SELECT format('the label %L of %s', enumlabel, typname)
		FROM types t JOIN pg_catalog.pg_enum ON enumtypid = t.oid AND NOT starts_with(enumlabel, '` + spareLabel + `')
		ORDER BY 1
	), ARRAY(
		SELECT format('the column qgen.%s.%s', relname, attname)
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace AND nspname = 'qgen'
		JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped WHERE relkind = 'r'
		ORDER BY 1
	)`

func readShape(ctx context.Context, db querier, namespace string) (s shape, err error) {
	err = db.QueryRow(ctx, shapeQuery, unprepared, namespace).Scan(&s.queues, &s.control)
	return s, err
}

// differences says how the database's shape departs from the one that is wanted.
func (s shape) differences(want shape) []string {
	list := slices.Concat(beyond("lacks ", want.queues, s.queues), beyond("has ", s.queues, want.queues))
	// qgen's own tables can be missing, and another project can have upgraded them.
	if len(s.control) > 0 {
		list = append(list, beyond("lacks ", want.control, s.control)...)
	}
	return list
}

// restated matches what PostgreSQL may move in an expression that it dumps and
// reads again. Its group keeps constants as they are.
var restated = regexp.MustCompile(`('[^']*')|::[a-z ]+(?:\[\])?|[() ]`)

func beyond(verb string, lines, others []string) (list []string) {
	known := map[string]bool{}
	for _, line := range others {
		known[restated.ReplaceAllString(line, "$1")] = true
	}
	for _, line := range lines {
		if !known[restated.ReplaceAllString(line, "$1")] {
			list = append(list, verb+plaintext.Cut(line, 150))
		}
	}
	return list
}
