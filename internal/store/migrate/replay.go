package migrate

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/migrate/step"
)

// replay finds out which steps a namespace has had, when no record says so. It
// renames the real schemas, runs the steps under the names that this frees,
// compares, and rolls back. Other sessions see none of it, and no real table is locked.
type replay struct {
	tx        pgx.Tx
	namespace string
	steps     []step.Step
}

// stage is what the first steps leave.
type stage struct {
	steps   int
	shape   shape
	records string // the rows of qgen's tables, as JSON
}

// locate returns the stage that the tables are at. Several can fit, as a step
// may leave no trace: then it is the one that the ledger has, or else the last.
func (r replay) locate(ctx context.Context) (stage, error) {
	actual, err := readShape(ctx, r.tx, r.namespace)
	if err != nil || len(actual.queues) == 0 {
		return stage{records: "{}"}, err
	}
	ledger, err := readLedger(ctx, r.tx, r.namespace)
	if err != nil {
		return stage{}, err
	}
	stages, err := r.run(ctx)
	// The application may have yet to create what a later step needs.
	if err != nil && (len(stages) == 0 || !lacksObject(err)) {
		return stage{}, err
	}
	var nearest stage
	var fewest []string
	for i, s := range stages {
		if differences := actual.differences(s.shape); i == 0 || len(differences) <= len(fewest) {
			nearest, fewest = s, differences
			if len(fewest) == 0 && len(ledger) > 0 && ledger[len(ledger)-1].Checksum == r.steps[s.steps-1].Checksum {
				break
			}
		}
	}
	switch {
	case len(fewest) == 0:
		return nearest, nil
	case err != nil:
		return stage{}, err
	}
	return stage{}, fmt.Errorf("no migration leaves the namespace %q as it is in this copied, restored or altered database. Nearest is %s, "+
		"but the database %s. Migrate from the commit that the copy was made at, or mend that; "+
		"if no message has to be kept, drop the schema %[1]s and run `qgen migrate --adopt`",
		r.namespace, r.steps[nearest.steps-1].Name, strings.Join(fewest[:min(len(fewest), 5)], ", and "))
}

// run returns the stage after each transaction, up to the first that fails.
func (r replay) run(ctx context.Context) (stages []stage, err error) {
	trial, err := r.tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if undoErr := trial.Rollback(ctx); undoErr != nil {
			stages, err = nil, undoErr
		}
	}()
	if err := cmp.Or(r.setAside(ctx, r.namespace), r.setAside(ctx, "qgen")); err != nil {
		return nil, err
	}
	for i, sql := range r.statements() {
		if _, err := trial.Exec(ctx, sql); err != nil {
			return stages, fmt.Errorf("trying out %s: %w", r.steps[i].Name, err)
		}
		if r.steps[i].Index != "" {
			continue
		}
		s := stage{steps: i + 1}
		if s.shape, err = readShape(ctx, trial, r.namespace); err != nil {
			return nil, err
		}
		if err := trial.QueryRow(ctx, `SELECT jsonb_build_object(
			'queues', (SELECT jsonb_agg(q) FROM qgen.queues q),
			'migrations', (SELECT jsonb_agg(m) FROM qgen.migrations m),
			'control', (SELECT jsonb_agg(c) FROM qgen.control c))::text`, unprepared).Scan(&s.records); err != nil {
			return nil, err
		}
		stages = append(stages, s)
	}
	return stages, nil
}

func aside(schema string) string { return sqltext.Name("qgen aside " + schema) }

// setAside frees a schema's name, if it is taken.
func (r replay) setAside(ctx context.Context, schema string) error {
	var exists bool
	err := r.tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1::text)", unprepared, schema).Scan(&exists)
	if err == nil && exists {
		_, err = r.tx.Exec(ctx, "ALTER SCHEMA "+sqltext.Name(schema)+" RENAME TO "+aside(schema))
	}
	return err
}

// Users' text never starts a line, so it cannot match these.
var (
	concurrently = regexp.MustCompile(`(?m)^(CREATE (?:UNIQUE )?INDEX) CONCURRENTLY`)
	createEnum   = regexp.MustCompile(`(?m)^ +CREATE TYPE ` + step.QualifiedName + ` AS ENUM \(`)
	addLabel     = regexp.MustCompile(`(?m)^( +ALTER TYPE ` + step.QualifiedName + `) ADD VALUE (E?'(?:[^']|'')*').*;$`)
)

const spareLabel = "qgen spare "

// statements are the steps in a form that runs in one transaction. A label that
// is added there cannot be used, so each enum starts with spare ones to rename.
func (r replay) statements() []string {
	var spares strings.Builder
	list, count := make([]string, len(r.steps)), 0
	for i, s := range r.steps {
		list[i] = addLabel.ReplaceAllStringFunc(concurrently.ReplaceAllString(s.SQL, "$1"), func(statement string) string {
			count++
			spare := fmt.Sprintf("'%s%d'", spareLabel, count)
			spares.WriteString(spare + ", ")
			return addLabel.ReplaceAllString(statement, "$1 RENAME VALUE "+spare+" TO $2;")
		})
	}
	for i := range list {
		list[i] = createEnum.ReplaceAllString(list[i], "${0}"+spares.String())
	}
	return list
}
