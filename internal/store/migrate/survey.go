package migrate

import (
	"context"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// survey is how a namespace's tables and qgen's records of them fit together.
// Migrations write both at once, so only a copy, a restore or a hand parts them.
type survey struct {
	namespace string
	tables    []string // of the queues
	ledger    bool     // qgen.migrations has rows for the namespace
	unlisted  []string // tables that qgen.queues lacks
	missing   []string // queues and columns that only qgen.queues has
}

// ownTables knows qgen's tables in the namespace by their primary keys.
const ownTables = `
	SELECT c.oid, relname::text FROM pg_catalog.pg_class c
	JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace AND nspname = $1::text
	JOIN pg_catalog.pg_constraint ON conrelid = c.oid AND conname = relname || '_q_pkey'`

// queueTables leaves out any that a queue has beside its messages.
const queueTables = ownTables + ` WHERE strpos(relname, '_q_') = 0`

// takeSurvey reaches each verdict in one statement, so a migration that commits meanwhile cannot mislead it.
func takeSurvey(ctx context.Context, db querier, namespace string) (survey, error) {
	s := survey{namespace: namespace}
	var records bool
	err := db.QueryRow(ctx, `
		SELECT ARRAY(SELECT relname FROM (`+queueTables+`) t ORDER BY 1),
		       (SELECT count(*) = 2 FROM pg_catalog.pg_tables WHERE schemaname = 'qgen' AND tablename IN ('migrations', 'queues'))`,
		unprepared, namespace).Scan(&s.tables, &records)
	if err == nil && records {
		err = db.QueryRow(ctx, `
			WITH tables AS (`+queueTables+`), listed AS (SELECT * FROM qgen.queues WHERE namespace = $1::text)
			SELECT ARRAY(SELECT relname FROM tables ORDER BY 1),
			       EXISTS (SELECT FROM qgen.migrations WHERE namespace = $1::text),
			       ARRAY(SELECT relname FROM tables WHERE relname NOT IN (SELECT name FROM listed) ORDER BY 1),
			       ARRAY(SELECT name FROM listed WHERE name NOT IN (SELECT relname FROM tables)
			             UNION ALL
			             SELECT name || '.' || (field ->> 'name')
			             FROM listed JOIN tables t ON relname = name, jsonb_array_elements(declaration -> 'columns') field
			             WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = t.oid AND attname = field ->> 'name')
			             ORDER BY 1)`,
			unprepared, namespace).Scan(&s.tables, &s.ledger, &s.unlisted, &s.missing)
	}
	if err != nil {
		return s, fmt.Errorf("comparing qgen.queues with the tables: %w", err)
	}
	return s, nil
}

// forgotten reports whether there are tables that the records do not know.
func (s survey) forgotten() bool { return len(s.tables) > 0 && !s.ledger || len(s.unlisted) > 0 }

// gone reports whether the records know of more than there is.
func (s survey) gone() bool { return len(s.missing) > 0 || s.ledger && len(s.tables) == 0 }

// err is the diagnosis, and nil if all fits.
func (s survey) err() error {
	list := func(names []string) string { return plaintext.Cut(strings.Join(names, ", "), 200) }
	switch {
	case s.gone() && len(s.tables) == 0:
		return fmt.Errorf("qgen's records have migrations for the namespace %q, but its tables are gone, as after a restore that left it out; "+
			"restore it too, or run `qgen migrate --adopt` to start again with empty queues", s.namespace)
	case s.gone():
		return fmt.Errorf("the namespace %q lacks %s, which qgen's records have, as after a restore of data into an older schema or a change by hand; "+
			"restore what is missing, or run `qgen migrate --adopt` to migrate from where the tables really are", s.namespace, list(s.missing))
	case s.forgotten():
		return fmt.Errorf("the namespace %q has queues (%s), but qgen's records of them are missing, as after a schema-only dump, "+
			"a restore without the schema qgen, or a TRUNCATE of its tables; restore that schema's rows from the same backup, "+
			"or run `qgen migrate --adopt`, which cannot bring back pauses, rates, named schedules or groups", s.namespace, list(s.tables))
	}
	return nil
}
