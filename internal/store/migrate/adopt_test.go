package migrate_test

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// history has a label that a later step uses, an index build, and a step that changes no table.
var history = []string{
	`CREATE TYPE queue.tone AS ENUM ('plain');
	 CREATE TABLE queue.job (a integer, tone queue.tone, size varchar(5) CHECK (size IN ('s', 'm'))) WITH (groups = true);`,
	`CREATE TYPE queue.tone AS ENUM ('it''s $1', 'plain');
	 CREATE TABLE queue.job (a integer, tone queue.tone DEFAULT 'it''s $1', size varchar(5) CHECK (size IN ('s', 'm'))) WITH (groups = true, retain = '1h');`,
	`CREATE TYPE queue.tone AS ENUM ('it''s $1', 'plain');
	 CREATE TABLE queue.job (a integer, tone queue.tone DEFAULT 'it''s $1', size varchar(5) CHECK (size IN ('s', 'm'))) WITH (groups = true, retain = '2h');`,
}

// schemaOnly leaves what a schema-only dump does, which also has each expression read again from its text.
const schemaOnly = `
	TRUNCATE qgen.control, qgen.migrations, qgen.queues;
	DO $$ BEGIN
		EXECUTE (SELECT 'ALTER TABLE queue.job DROP CONSTRAINT job_size_check, ADD CONSTRAINT job_size_check ' || pg_get_constraintdef(oid)
			FROM pg_constraint WHERE conname = 'job_size_check');
	END $$`

var losses = map[string]string{
	"schema only":  schemaOnly,
	"no ledger":    "TRUNCATE qgen.migrations",
	"no queues":    "TRUNCATE qgen.queues",
	"without qgen": "DROP SCHEMA qgen CASCADE",
}

// records is all that a migration writes about itself.
const records = `
	SELECT concat_ws(' ', name, version, oldest_version, declaration) FROM qgen.queues
	UNION ALL SELECT concat_ws(' ', version, checksum) FROM qgen.migrations
	UNION ALL SELECT c::text FROM qgen.control c
	UNION ALL SELECT nspname::text FROM pg_namespace WHERE nspname ~ '^q' ORDER BY 1`

func migrated(t *testing.T, generations ...string) *pgxpool.Pool {
	pool := pgtest.Pool(t)
	plantest.New(t, project.Native, generations...).Migrate(t, pool)
	return pool
}

func TestEmptyCopyIsAdopted(t *testing.T) {
	t.Parallel()
	p := plantest.New(t, project.Native, history...)
	want := plantest.Strings(t, migrated(t, history...), records)
	for name, loss := range losses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := pgtest.Pool(t)
			// The copy is first older than the files, and then as new.
			plantest.New(t, project.Native, history[0]).Migrate(t, pool)
			for range 2 {
				plantest.Exec(t, pool, loss)
				_, err := migrate.Status(t.Context(), pool, "queue", p.FS())
				plantest.Refused(t, err, "schema-only dump")
				plantest.Refused(t, up(t, p, pool, migrate.Options{DryRun: true}), "schema-only dump")
				var migrators errgroup.Group
				for range 3 {
					migrators.Go(func() error { return up(t, p, pool, migrate.Options{}) })
				}
				if err := migrators.Wait(); err != nil {
					t.Fatal(err)
				}
				plantest.Expect(t, pool, records, want...)
			}
		})
	}
}

func TestCopyWithMessagesIsAdoptedOnRequest(t *testing.T) {
	t.Parallel()
	p, pool := plantest.New(t, project.Native, history...), migrated(t, history[0])
	plantest.Exec(t, pool, "INSERT INTO queue.job (a, q_id, q_group) VALUES (7, 40, 9); UPDATE qgen.queues SET paused_at = now()")
	for _, loss := range []string{"no ledger", "without qgen"} {
		plantest.Exec(t, pool, losses[loss])
		plantest.Refused(t, up(t, p, pool, migrate.Options{}), "restore that schema's rows", "--adopt")
		if err := up(t, p, pool, migrate.Options{Adopt: true}); err != nil {
			t.Fatal(err)
		}
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, "SELECT a::text FROM queue.job", "7")
		plantest.Expect(t, pool, "SELECT (nextval('qgen.groups_id_seq') > 9 AND nextval('queue.job_q_id_seq') > 40)::text", "true")
		plantest.Expect(t, pool, "SELECT (paused_at IS NULL)::text FROM qgen.queues", map[string]string{"no ledger": "false", "without qgen": "true"}[loss])
	}
}

func TestRecordsOfAnotherTimeAreMended(t *testing.T) {
	t.Parallel()
	p, pool := plantest.New(t, project.Native, plain, wider), migrated(t, plain, wider)
	for want, restore := range map[string]string{
		"lacks job.b":         "ALTER TABLE queue.job DROP COLUMN b",
		"its tables are gone": "DROP SCHEMA queue CASCADE",
		"older data":          "DELETE FROM qgen.migrations WHERE version = 2",
	} {
		plantest.Exec(t, pool, restore)
		plantest.Refused(t, up(t, p, pool, migrate.Options{}), want, "--adopt")
		if err := up(t, p, pool, migrate.Options{Adopt: true}); err != nil {
			t.Fatal(err)
		}
		p.CheckFresh(t, pool)
	}
}

func TestTablesOfNoMigrationAreNotAdopted(t *testing.T) {
	t.Parallel()
	p, pool := plantest.New(t, project.Native, plain), migrated(t, plain, wider)
	plantest.Exec(t, pool, losses["no ledger"]+"; CREATE INDEX tuned ON queue.job (a); CREATE TABLE queue.saved AS TABLE queue.job")
	before := plantest.Strings(t, pool, records)
	plantest.Refused(t, up(t, p, pool, migrate.Options{Adopt: true}), "the database has the column job.b text. Migrate from the commit")
	plantest.Expect(t, pool, records, before...)
	p.Generate(t, wider, plan.Confirmations{})
	p.Migrate(t, pool)
	expectStatus(t, p, pool, "applied", "applied")
}

func TestAdoptingSkipsNoStepThatIsKnownToBePending(t *testing.T) {
	t.Parallel()
	p := plantest.New(t, project.Native, plain, "CREATE TABLE queue.job (a integer) WITH (max_attempts = 3);")
	var last string
	if err := up(t, p, migrated(t, plain), migrate.Options{Adopt: true, Log: func(line string) { last = line }}); err != nil || last != "applied "+p.File(t, 2) {
		t.Errorf("got %q, %v", last, err)
	}
}

func TestSessionsSettingsChangeNoMigration(t *testing.T) {
	t.Parallel()
	url := pgtest.Configured(t, "LATIN1", pgtest.OddSettings...)
	pool, p := pgtest.Connect(t, url), plantest.New(t, project.Native, append(slices.Clone(history), history[2]+`CREATE TABLE queue.menu ("café" text DEFAULT 'é');`)...)
	p.Migrate(t, pool)
	plantest.Exec(t, pool, schemaOnly)
	p.Migrate(t, pool)
	plantest.Expect(t, pool, `WITH added AS (INSERT INTO queue.menu DEFAULT VALUES RETURNING U&"caf!00E9" UESCAPE '!' AS dish) SELECT ascii(dish)::text FROM added`, "233")
}
