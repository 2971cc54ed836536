package doctor

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// migrations compares the database with the project's files.
func (e *exam) migrations(ctx context.Context) error {
	var steps []migrate.Migration
	var err error
	if e.Files != nil {
		steps, err = migrate.Status(ctx, e.pool, e.Namespace, e.Files)
	}
	if err != nil && (sqlstate.Code(err) != "" || ctx.Err() != nil) {
		return err
	}
	var pending, ahead []string
	for _, step := range steps {
		if step.AppliedAt.IsZero() {
			pending = append(pending, step.Name)
		} else if step.Name == "" {
			ahead = append(ahead, fmt.Sprintf("%04d", step.Number))
		}
	}
	switch {
	case err != nil:
		e.add(Finding{Check: Migrations, Harms: true, Summary: "this project's migrations cannot be applied to the database", Cause: err.Error(),
			Fix: "Do as the cause says; otherwise check that DATABASE_URL is this project's database, and that the checkout is the one that is deployed."})
	case len(pending) > 0:
		e.add(Finding{Check: Migrations, Harms: true, Details: pending,
			Summary: "the database lacks " + prose.Many(int64(len(pending)), "migration") + " of this project",
			Cause:   "Workers built from this code do not lease from a queue until its migrations are applied.",
			Fix:     "Run `qgen migrate`; `qgen migrate --dry-run` prints the SQL first."})
	case len(ahead) > 0:
		e.add(Finding{Check: OldCode, Details: ahead,
			Summary: "the database has " + prose.Many(int64(len(ahead)), "migration") + " that this project lacks",
			Cause:   "It was migrated from newer code than is in this folder.",
			Fix:     "Update the checkout before you generate or deploy from it."})
	case len(e.queues) == 0:
		e.add(Finding{Check: Migrations, Harms: true, Summary: "this database has no queues",
			Cause: "It is not the one that the workers use, or was never migrated.",
			Fix:   "Check DATABASE_URL, or run `qgen migrate` in your project."})
	}
	return nil
}
