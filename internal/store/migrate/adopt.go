package migrate

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// mendRecords makes qgen's records fit the tables, where they do not.
func (m *migrator) mendRecords(ctx context.Context) error {
	found, err := takeSurvey(ctx, m.pool, m.namespace)
	switch {
	case err != nil:
		return err
	case m.DryRun, !m.Adopt && (found.gone() || !found.forgotten()):
		return found.err()
	}
	return m.persist(ctx, "adopting the tables", func(lockTimeout time.Duration) (done string, err error) {
		err = m.inTransaction(ctx, func(tx pgx.Tx) (err error) {
			done, err = m.adopt(ctx, tx, lockTimeout)
			return err
		})
		return done, err
	})
}

// adopt enters the migrations that the tables already have. Unasked, it does so
// only if the queues are empty: lost pauses and groups then affect no message.
func (m *migrator) adopt(ctx context.Context, tx pgx.Tx, lockTimeout time.Duration) (done string, err error) {
	if won, err := m.tryTurn(ctx, tx); err != nil || !won {
		return "", cmp.Or(err, errTaken)
	}
	// The second lock is that of qgen's own tables. The zone is the one that the steps set.
	if _, err := tx.Exec(ctx, limits(lockTimeout)+"SET LOCAL timezone = 'UTC'; SET LOCAL row_security = off; SET LOCAL quote_all_identifiers = off; "+
		"SELECT pg_advisory_xact_lock(1902601582)"); err != nil {
		return "", err
	}
	found, err := takeSurvey(ctx, tx, m.namespace)
	if err != nil {
		return "", err
	}
	if !m.Adopt {
		if found.err() == nil {
			return "", errApplied
		}
		if held, err := found.holdsMessages(ctx, tx); err != nil || held || found.gone() {
			return "", cmp.Or(err, found.err())
		}
	}
	r := replay{tx, m.namespace, m.steps}
	at, err := r.locate(ctx)
	if err == nil {
		err = r.enter(ctx, at)
	}
	if err == nil {
		err = found.advanceSequences(ctx, tx)
	}
	if err != nil {
		return "", err
	}
	if at.steps == 0 {
		return "there are no tables to adopt; starting from the first migration", nil
	}
	return "adopted the tables, which are as " + m.steps[at.steps-1].Name + " leaves them", nil
}

func (s survey) holdsMessages(ctx context.Context, db querier) (held bool, err error) {
	for _, table := range s.tables {
		err = db.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM "+sqltext.Name(s.namespace, table)+")", unprepared).Scan(&held)
		if held || err != nil {
			break
		}
	}
	return held, err
}

// advanceSequences keeps new ids clear of those that the messages have. A new
// group would otherwise take the members of a lost one for its own.
func (s survey) advanceSequences(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `
		SELECT format('SELECT setval(%1$L, max(%2$I)) FROM %3$s HAVING max(%2$I) >= (SELECT last_value FROM %1$s)',
		              CASE attname WHEN 'q_id' THEN pg_get_serial_sequence(t.oid::regclass::text, 'q_id') ELSE 'qgen.groups_id_seq' END,
		              attname, t.oid::regclass)
		FROM (`+queueTables+`) t JOIN pg_catalog.pg_attribute ON attrelid = t.oid AND attname IN ('q_id', 'q_group')`, unprepared, s.namespace)
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err == nil {
		_, err = tx.Exec(ctx, strings.Join(statements, ";"))
	}
	return err
}

// enter writes the records of a stage in place of the namespace's own.
func (r replay) enter(ctx context.Context, at stage) error {
	var exists bool
	err := r.tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'qgen' AND tablename = 'control')", unprepared).Scan(&exists)
	switch {
	case err != nil, !exists && at.steps == 0:
		return err
	case !exists:
		return r.createRecords(ctx, at.steps)
	}
	// Rows that are still there keep their pauses and their times.
	_, err = r.tx.Exec(ctx, `
		WITH queues AS (SELECT * FROM jsonb_populate_recordset(NULL::qgen.queues, $2::text::jsonb -> 'queues')),
		ledger AS (SELECT * FROM jsonb_populate_recordset(NULL::qgen.migrations, $2::text::jsonb -> 'migrations')),
		unlisted AS (DELETE FROM qgen.queues WHERE namespace = $1 AND name NOT IN (SELECT name FROM queues)),
		unapplied AS (DELETE FROM qgen.migrations WHERE namespace = $1 AND version NOT IN (SELECT version FROM ledger)),
		listed AS (
			INSERT INTO qgen.queues SELECT * FROM queues ON CONFLICT (namespace, name) DO UPDATE
			SET version = excluded.version, oldest_version = excluded.oldest_version, declaration = excluded.declaration),
		applied AS (
			INSERT INTO qgen.migrations SELECT * FROM ledger ON CONFLICT (namespace, version) DO UPDATE SET checksum = excluded.checksum)
		INSERT INTO qgen.control SELECT * FROM jsonb_populate_recordset(NULL::qgen.control, $2::text::jsonb -> 'control') ON CONFLICT DO NOTHING`,
		unprepared, r.namespace, at.records)
	return err
}

// createRecords has the steps make qgen's own tables, and discards the queues that they make.
func (r replay) createRecords(ctx context.Context, steps int) error {
	if err := r.setAside(ctx, r.namespace); err != nil {
		return err
	}
	for _, sql := range r.statements()[:steps] {
		if _, err := r.tx.Exec(ctx, sql); err != nil {
			return err
		}
	}
	_, err := r.tx.Exec(ctx, fmt.Sprintf("DROP SCHEMA %s CASCADE; ALTER SCHEMA %s RENAME TO %[1]s", sqltext.Name(r.namespace), aside(r.namespace)))
	return err
}
