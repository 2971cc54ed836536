package migrate_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	plain    = "CREATE TABLE queue.job (a integer);"
	wider    = "CREATE TABLE queue.job (a integer, b text);"
	retained = "CREATE TABLE queue.job (a integer, b text) WITH (retain = '1h');"
	other    = "CREATE TABLE queue.other (a integer);"
	first    = "0001_create_queues.sql"
)

func up(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, options migrate.Options) error {
	return migrate.Up(t.Context(), pool, p.Namespace, p.FS(), options)
}

func expectStatus(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, want ...string) {
	t.Helper()
	status, err := migrate.Status(t.Context(), pool, p.Namespace, p.FS())
	var got []string
	for _, m := range status {
		switch {
		case m.Name == "":
			got = append(got, "ahead")
		case m.AppliedAt.IsZero():
			got = append(got, "pending")
		default:
			got = append(got, "applied")
		}
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestOneOddConnectionIsLeftAsItWas(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			pool := pgtest.Connect(t, url, func(c *pgxpool.Config) {
				c.MaxConns = 1
				c.ConnConfig.DefaultQueryExecMode = mode
				c.ConnConfig.RuntimeParams["search_path"] = ""
				c.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable"
				c.ConnConfig.RuntimeParams["timezone"] = "Asia/Tokyo"
				c.ConnConfig.RuntimeParams["datestyle"] = "German"
			})
			const state = `SELECT concat_ws(' ', pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
				(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
				(SELECT md5(string_agg(setting, ',' ORDER BY name)) FROM pg_settings WHERE name NOT LIKE '%.%'),
				nullif(current_setting('qgen.force', true), ''), nullif(current_setting('qgen.lock_timeout', true), ''))`
			before := plantest.Strings(t, pool, state)
			p := plantest.New(t, project.Native, plain, retained)
			p.Migrate(t, pool)
			plantest.Expect(t, pool, state, before...)
			p.CheckFresh(t, pgtest.Connect(t, url))
		})
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, plain)
	p.Migrate(t, pool)
	p.Generate(t, wider, plan.Confirmations{})
	var log []string
	if err := up(t, p, pool, migrate.Options{DryRun: true, Log: func(line string) { log = append(log, line) }}); err != nil {
		t.Fatal(err)
	}
	if len(log) != 1 || !strings.Contains(log[0], "ADD COLUMN b text") {
		t.Errorf("want the pending step, got %q", log)
	}
	expectStatus(t, p, pool, "applied", "pending")
}

func TestDatabaseAheadOfFiles(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, plain, retained)
	expectStatus(t, p, pool, "pending", "pending", "pending", "pending")
	p.Migrate(t, pool)
	expectStatus(t, p, pool, "applied", "applied", "applied", "applied")
	old := plantest.New(t, project.Native, plain)
	old.Migrate(t, pool)
	expectStatus(t, old, pool, "applied", "ahead", "ahead")
	p.CheckFresh(t, pool)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	pool, good := pgtest.Pool(t), plantest.New(t, project.Native, plain, retained)
	plantest.Exec(t, pool, "CREATE SCHEMA queue; CREATE TABLE queue.job ()")
	plantest.Refused(t, up(t, good, pool, migrate.Options{}), "qgen did not create it")
	plantest.Exec(t, pool, "DROP TABLE queue.job")
	good.Migrate(t, pool)
	for want, damage := range map[string]func(*plantest.Project){
		first + ": this migration was edited": func(p *plantest.Project) {
			p.Files[first] = bytes.Replace(p.Files[first], []byte("a integer"), []byte("a bigint"), 1)
		},
		"migration 1 is missing":       func(p *plantest.Project) { delete(p.Files, first) },
		"the migration after 0003":     func(p *plantest.Project) { delete(p.Files, p.File(t, 4)) },
		"there are no migrations":      func(p *plantest.Project) { clear(p.Files) },
		"qgen did not write this file": func(p *plantest.Project) { p.Files["0005_mine.sql"] = []byte("SELECT 1;") },
		"another project uses it":      func(p *plantest.Project) { *p = *plantest.New(t, project.Native, other) },
	} {
		p := good.Branch()
		damage(p)
		plantest.Refused(t, up(t, p, pool, migrate.Options{}), want)
	}
	good.CheckFresh(t, pool)
}

func TestDropNeedsForceWhileMessagesRemain(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, plain+other)
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.job (q_state) VALUES ('dead'); INSERT INTO queue.other (q_state) VALUES ('done')")
	p.Generate(t, plain, plan.Confirmations{Breaking: []string{"other"}})
	p.Generate(t, "CREATE TABLE queue.last (a integer);", plan.Confirmations{Breaking: []string{"job"}})
	plantest.Refused(t, up(t, p, pool, migrate.Options{}), "queue.job is to be dropped, but still holds messages", "--force")
	expectStatus(t, p, pool, "applied", "applied", "pending")
	if err := up(t, p, pool, migrate.Options{Force: true}); err != nil {
		t.Fatal(err)
	}
	p.CheckFresh(t, pool)
}

func TestTypeInUseByApplication(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, plain+"CREATE TYPE queue.tone AS ENUM ('a');")
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "CREATE TABLE public.theme (tone queue.tone)")
	p.Generate(t, plain, plan.Confirmations{})
	plantest.Refused(t, up(t, p, pool, migrate.Options{}), "column tone of table theme depends on")
}
