package migrate

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/store/format"
	"github.com/qgen-go/qgen/internal/store/migrate/step"
)

// unprepared leaves no statement on the connection, whatever the pool's mode.
const unprepared = pgx.QueryExecModeExec

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// entry is a row of qgen.migrations.
type entry struct {
	Number    int
	Checksum  string
	AppliedAt time.Time
}

// inspect returns the state of each step, then whatever the database has beyond them.
func inspect(ctx context.Context, db querier, namespace string, steps []step.Step) ([]Migration, error) {
	ledger, err := readLedger(ctx, db, namespace)
	if err != nil {
		return nil, err
	}
	var status []Migration
	for _, s := range steps {
		m := Migration{Number: s.Number, Name: s.Name}
		switch {
		case len(ledger) == 0:
		case s.Index != "" && ledger[0].Number > s.Number:
			// A build has no entry: it counts as applied once a later step is.
			m.AppliedAt = ledger[0].AppliedAt
		case ledger[0].Number == s.Number && ledger[0].Checksum == s.Checksum:
			m.AppliedAt, ledger = ledger[0].AppliedAt, ledger[1:]
		case s.Number == 1:
			return nil, fmt.Errorf("namespace %q was not created by %s: another project uses it, or the migrations were started again; "+
				"give this project its own namespace in qgen.yaml, or use a new database", namespace, s.Name)
		default:
			return nil, fmt.Errorf("%s is not the migration %d that this database applied, which came from another project or branch, or was reverted or redone; "+
				"if another project uses the namespace %q, give this one its own in qgen.yaml; "+
				"if the database has to be kept, take schema.json and the migrations from the commit that it was migrated from, and run `qgen generate --redo`; "+
				"otherwise create the database again", s.Name, s.Number, namespace)
		}
		status = append(status, m)
	}
	for _, e := range ledger {
		status = append(status, Migration{Number: e.Number, AppliedAt: e.AppliedAt})
	}
	return status, nil
}

func readLedger(ctx context.Context, db querier, namespace string) ([]entry, error) {
	var version int
	var exists bool
	err := db.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::integer,
		       EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'qgen' AND tablename = 'migrations')`,
		unprepared).Scan(&version, &exists)
	if err != nil {
		return nil, fmt.Errorf("reaching the database: %w", err)
	}
	if err := checkServer(version); err != nil || !exists {
		return nil, err
	}
	var stored int32
	if err := db.QueryRow(ctx, "SELECT coalesce(max(format), 0) FROM qgen.control", unprepared).Scan(&stored); err != nil {
		return nil, fmt.Errorf("reading qgen.control: %w", explain(err))
	}
	if err := format.Check(stored); err != nil {
		return nil, err
	}
	// As a number, the time reads the same under any DateStyle.
	rows, _ := db.Query(ctx, `
		SELECT version, checksum, extract(epoch FROM applied_at)::bigint
		FROM qgen.migrations WHERE namespace = $1 ORDER BY version`, unprepared, namespace)
	ledger, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e entry, err error) {
		var seconds int64
		err = row.Scan(&e.Number, &e.Checksum, &seconds)
		e.AppliedAt = time.Unix(seconds, 0).UTC()
		return e, err
	})
	if err != nil {
		return nil, fmt.Errorf("reading qgen.migrations: %w", explain(err))
	}
	return ledger, nil
}

func checkServer(version int) error {
	if version < 14_0000 {
		return fmt.Errorf("the server runs PostgreSQL %d, but qgen needs 14 or later; upgrade it", version/1_0000)
	}
	return nil
}
