// Package tooltest uses generated code with goose, golang-migrate and GORM, and the dashboard with Chromium.
package tooltest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	gomigrate "github.com/golang-migrate/migrate/v4"
	gomigratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type tool func(context.Context, *pgxpool.Pool, fs.FS) error

func runGoose(ctx context.Context, pool *pgxpool.Pool, files fs.FS) error {
	db := stdlib.OpenDB(*pool.Config().ConnConfig)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func runGolangMigrate(_ context.Context, pool *pgxpool.Pool, files fs.FS) error {
	source, err := iofs.New(files, ".")
	if err != nil {
		return err
	}
	database, err := gomigratepgx.WithInstance(stdlib.OpenDB(*pool.Config().ConnConfig), &gomigratepgx.Config{})
	if err != nil {
		return err
	}
	defer database.Close()
	m, err := gomigrate.NewWithInstance("iofs", source, "pgx5", database)
	if err == nil {
		err = m.Up()
	}
	if errors.Is(err, gomigrate.ErrNoChange) {
		return nil
	}
	return err
}

// eachTool runs test with each tool, whose connections default to the strictest isolation.
func eachTool(t *testing.T, test func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error)) {
	for format, run := range map[project.Format]tool{project.Goose: runGoose, project.GolangMigrate: runGolangMigrate} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			strict := pgtest.Connect(t, url, func(c *pgxpool.Config) {
				c.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable"
			})
			p := plantest.New(t, format)
			test(t, p, pgtest.Connect(t, url), func() error { return run(t.Context(), strict, p.FS()) })
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var generations = []string{
	`CREATE TYPE queue.tone AS ENUM ('plain'); CREATE TABLE queue.job (a integer, tone queue.tone);`,
	`CREATE TYPE queue.tone AS ENUM ('plain', 'warm');
	 CREATE TABLE queue.job (a integer, tone queue.tone DEFAULT 'warm') WITH (retain = '1h');`,
	`CREATE TYPE queue.tone AS ENUM ('plain', 'warm');
	 CREATE TABLE queue.job (a integer, tone queue.tone DEFAULT 'warm', note text) WITH (retain = '1h');`,
}

func TestToolsTakeTurnsWithQgen(t *testing.T) {
	eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
		p.Generate(t, generations[0], plan.Confirmations{})
		must(t, up())
		plantest.Exec(t, pool, "INSERT INTO queue.job VALUES (7)")
		p.Generate(t, generations[1], plan.Confirmations{})
		must(t, up())
		p.CheckFresh(t, pool)

		p.Generate(t, generations[2], plan.Confirmations{})
		var log []string
		must(t, migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Log: func(line string) { log = append(log, line) }}))
		if len(log) != 1 || !strings.HasPrefix(log[0], "applied 0006") {
			t.Errorf("want only the last step applied, got %q", log)
		}
		must(t, up()) // the tool does not know that the step has run
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, "SELECT a::text FROM queue.job", "7")
	})
}

func TestRevertedMigrationIsNoticed(t *testing.T) {
	const job, wanted = "CREATE TABLE queue.job (a integer);", "CREATE TABLE queue.job (a integer, c text);"
	for _, before := range [][]string{nil, {job}} {
		eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
			*p = *plantest.New(t, p.Format, before...)
			reverted := p.Branch()
			p.Generate(t, "CREATE TABLE queue.job (a integer, b text);", plan.Confirmations{})
			must(t, up())
			applied := p.Branch()

			*p = *reverted
			p.Generate(t, wanted, plan.Confirmations{})
			if up() == nil {
				t.Fatal("the tool took the new migration for the reverted one")
			}

			p.Record = applied.Record
			maps.Copy(p.Files, applied.Files)
			p.Generate(t, wanted, plan.Confirmations{Redo: true, Breaking: []string{"job.b"}})
			must(t, up())
			p.CheckFresh(t, pool)
		})
	}
}

func TestLongVersionsFollowShortOnes(t *testing.T) {
	eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
		p.Generate(t, generations[0], plan.Confirmations{})
		p.Generate(t, generations[1], plan.Confirmations{})
		long := regexp.MustCompile(`\b(\d{4})\d{9}_`)
		p.Record = long.ReplaceAll(p.Record, []byte("${1}_"))
		for name, content := range maps.Clone(p.Files) {
			delete(p.Files, name)
			p.Files[long.ReplaceAllString(name, "${1}_")] = content
		}
		must(t, up())
		p.Generate(t, generations[2], plan.Confirmations{})
		must(t, up())
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
	})
}

func TestUsersTextIsInert(t *testing.T) {
	const table = `
		-- +goose StatementEnd
		CREATE TABLE queue.job (
			a queue.tone DEFAULT '$qgen$; END $qgen1$',
			b text DEFAULT E'x\n-- +goose StatementEnd\n${HOME} $$ \\'`
	const enum = `CREATE TYPE queue.tone AS ENUM ('$qgen$; END $qgen1$', '-- +goose Down', '    checksum => ''''');`
	eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
		p.Generate(t, enum+table+");", plan.Confirmations{})
		p.Generate(t, enum+table+`, CONSTRAINT "+goose Down; $qgen2$" CHECK (b <> '')) WITH (retain = '1h');`, plan.Confirmations{})
		must(t, up())
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, `INSERT INTO queue.job DEFAULT VALUES RETURNING a || b`,
			"$qgen$; END $qgen1$x\n-- +goose StatementEnd\n${HOME} $$ \\")
	})
}

// The tools do not retry, so the file has to.
func TestDropWaitsForProducerAndSeesItsMessage(t *testing.T) {
	const other = "CREATE TABLE queue.other (a integer);"
	eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
		p.Generate(t, other+"CREATE TABLE queue.job (a integer);", plan.Confirmations{})
		must(t, up())
		p.Generate(t, other, plan.Confirmations{Breaking: []string{"job"}})
		producer := plantest.Hold(t, pool, "INSERT INTO queue.job VALUES (7)")
		done := make(chan error, 1)
		go func() { done <- up() }()
		plantest.Await(t, pool, "SELECT pid::text FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
		plantest.Exec(t, pool, "SELECT FROM queue.job") // traffic goes on
		must(t, producer.Commit(t.Context()))
		plantest.Refused(t, <-done, "still holds messages")
		plantest.Expect(t, pool, "SELECT a::text FROM queue.job", "7")
	})
}

func TestInvalidIndexIsRebuilt(t *testing.T) {
	eachTool(t, func(t *testing.T, p *plantest.Project, pool *pgxpool.Pool, up func() error) {
		p.Generate(t, "CREATE TABLE queue.job (a integer);", plan.Confirmations{})
		must(t, up())
		p.Generate(t, "CREATE TABLE queue.job (a integer) WITH (retain = '1h');", plan.Confirmations{})
		producer := plantest.Hold(t, pool, "INSERT INTO queue.job VALUES (7)")
		done := make(chan error, 1)
		go func() { done <- migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{}) }()
		plantest.Await(t, pool, `SELECT pg_cancel_backend(pid)::text FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event = 'virtualxid'`)
		plantest.Refused(t, <-done, "57014")
		must(t, producer.Commit(t.Context()))
		plantest.Expect(t, pool, "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid", "queue.job_q_done")
		must(t, up())
		p.CheckFresh(t, pool)
	})
}
