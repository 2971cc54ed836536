// Package migrate applies generated migrations. It is linked into users'
// programs, so it depends on nothing of the generator.
//
// Every lock and setting belongs to a transaction, so nothing is left on a
// connection and a pooler in transaction mode is no obstacle.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/store/migrate/step"
)

// Options adjust [Up]. The zero value applies everything silently.
type Options struct {
	// Log, if set, is told of each step and each wait.
	Log func(line string)
	// DryRun gives Log the SQL of the pending steps and applies none.
	DryRun bool
	// Force lets a step drop a queue that still holds messages.
	Force bool
	// Adopt rewrites qgen's records to fit the tables, even if those hold messages.
	Adopt bool
	// Patience bounds how long a step keeps trying for a table that is in use.
	// Zero means ten minutes. Only the context bounds a wait for another migrator.
	Patience time.Duration
}

// Migration is a step as the files and the database know it.
type Migration struct {
	Number    int
	Name      string    // of the file; empty if the database is ahead of the files
	AppliedAt time.Time // zero if pending
}

// Up applies the steps at the root of files that the database lacks, whichever
// tool applied the others. A database that is ahead of the files is left alone.
// Any number of callers may run at once, and any may be killed.
func Up(ctx context.Context, pool *pgxpool.Pool, namespace string, files fs.FS, options Options) error {
	m := migrator{pool: pool, namespace: namespace, Options: options}
	if m.Log == nil {
		m.Log = func(string) {}
	}
	if m.Patience == 0 {
		m.Patience = 10 * time.Minute
	}
	var err error
	if m.steps, err = load(files); err != nil {
		return err
	}
	if _, err := readLedger(ctx, pool, namespace); err != nil { // which refuses a server or a format that is not known
		return err
	}
	if err := m.mendRecords(ctx); err != nil {
		return explain(err)
	}
	status, err := inspect(ctx, pool, namespace, m.steps)
	if err != nil {
		return err
	}
	for i, s := range m.steps {
		switch {
		case !status[i].AppliedAt.IsZero():
		case m.DryRun:
			m.Log("-- " + s.Name + "\n" + s.SQL)
		default:
			if err := m.apply(ctx, s); err != nil {
				return fmt.Errorf("%s: %w", s.Name, explain(err))
			}
		}
	}
	return nil
}

// Status lists the steps in order. It fails where [Up] would refuse to start,
// or would first have to adopt the tables.
func Status(ctx context.Context, pool *pgxpool.Pool, namespace string, files fs.FS) ([]Migration, error) {
	steps, err := load(files)
	if err != nil {
		return nil, err
	}
	status, err := inspect(ctx, pool, namespace, steps)
	if err != nil {
		return nil, err
	}
	found, err := takeSurvey(ctx, pool, namespace)
	if err := cmp.Or(err, found.err()); err != nil {
		return nil, err
	}
	return status, nil
}

// load returns the steps, numbered from 1 with no gap.
func load(files fs.FS) ([]step.Step, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading migrations: %w", err)
	}
	byNumber := map[int]step.Step{}
	for _, entry := range entries {
		if entry.IsDir() || !step.IsMigration(entry.Name()) {
			continue
		}
		content, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return nil, fmt.Errorf("reading migrations: %w", err)
		}
		s, err := step.Parse(entry.Name(), content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		if twin, ok := byNumber[s.Number]; ok {
			return nil, fmt.Errorf("%s and %s have the same number, as when two branches each added a migration; "+
				"take schema.json from the branch that is deployed and run `qgen generate --redo`", twin.Name, s.Name)
		}
		byNumber[s.Number] = s
	}
	if len(byNumber) == 0 {
		return nil, errors.New("there are no migrations; run `qgen generate`")
	}
	steps := make([]step.Step, len(byNumber))
	for i := range steps {
		var ok bool
		if steps[i], ok = byNumber[i+1]; !ok {
			return nil, fmt.Errorf("migration %d is missing; restore it from version control", i+1)
		}
	}
	if last := steps[len(steps)-1]; last.Index != "" {
		return nil, fmt.Errorf("the migration after %s is missing; restore it from version control", last.Name)
	}
	return steps, nil
}
