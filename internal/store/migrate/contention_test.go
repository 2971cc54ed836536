package migrate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestBehindLongReader(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, plain)
	p.Migrate(t, pool)
	p.Generate(t, wider, plan.Confirmations{})
	reader := plantest.Hold(t, pool, "SELECT FROM queue.job")

	plantest.Refused(t, up(t, p, pool, migrate.Options{Patience: 1}), "another transaction is using queue.job", "pg_stat_activity")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := migrate.Up(ctx, pool, "queue", p.FS(), migrate.Options{Log: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Fatalf("want the cancellation, got %v", err)
	}

	tries := 0
	err := up(t, p, pool, migrate.Options{Log: func(line string) {
		if !strings.HasSuffix(line, "trying again") {
			return
		}
		// NOWAIT fails if the migrator is still in line for its lock.
		plantest.Exec(t, pool, "LOCK queue.job IN ROW EXCLUSIVE MODE NOWAIT; INSERT INTO queue.job VALUES (1)")
		if tries++; tries == 2 {
			plantest.Exec(t, reader, "COMMIT")
		}
	}})
	if err != nil || tries < 2 {
		t.Fatalf("after %d tries: %v", tries, err)
	}
	p.CheckFresh(t, pool)
}

// beforeStatement calls itself before each statement that a connection sends.
type beforeStatement func(conn *pgx.Conn)

func (f beforeStatement) TraceQueryStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	f(conn)
	return ctx
}

func (beforeStatement) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// Four migrators start just as the first is killed, before each of its statements in turn.
func TestKilledAtEachStatement(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	pool := pgtest.Connect(t, url, func(c *pgxpool.Config) { c.MaxConns = 5 })
	p := plantest.New(t, project.Native, plain, retained)
	for at, killed := 1, true; killed; at++ {
		plantest.Exec(t, pool, "DROP SCHEMA IF EXISTS queue, qgen CASCADE")
		var applied sync.Map
		options := migrate.Options{Log: func(line string) {
			if _, twice := applied.LoadOrStore(line, true); twice && strings.HasPrefix(line, "applied") && !strings.Contains(line, "_build_") {
				t.Errorf("killed at statement %d: twice %s", at, line)
			}
		}}
		var others errgroup.Group
		sent := 0
		victim := pgtest.Connect(t, url, func(c *pgxpool.Config) {
			c.ConnConfig.Tracer = beforeStatement(func(conn *pgx.Conn) {
				if sent++; sent != at {
					return
				}
				for range 4 {
					others.Go(func() error { return up(t, p, pool, options) })
				}
				kill(t, pool, fmt.Sprint(conn.PgConn().PID()))
			})
		})
		err := up(t, p, victim, options)
		victim.Close()
		if killed = sent >= at; !killed && (err != nil || at < 20) {
			t.Fatalf("left alone, it sent %d statements and gave %v", sent, err)
		}
		if err := others.Wait(); err != nil {
			t.Fatalf("killed at statement %d: %v", at, err)
		}
		p.CheckFresh(t, pool)
	}
}

func kill(t *testing.T, pool *pgxpool.Pool, pid string) {
	plantest.Exec(t, pool, "SELECT pg_terminate_backend("+pid+")")
	plantest.Await(t, pool, "SELECT 'gone' WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = "+pid+")")
}

const (
	builder    = "SELECT pid::text FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'virtualxid'"
	turnHolder = `SELECT pid::text FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE datname = current_database() AND locktype = 'advisory' AND granted`
)

func TestKilledDuringIndexBuild(t *testing.T) {
	t.Parallel()
	// Killing the turn's holder is what a dead client looks like: its build goes on.
	for name, target := range map[string]string{"builder": builder, "turn": turnHolder} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := pgtest.Connect(t, pgtest.URL(t), func(c *pgxpool.Config) { c.MaxConns = 8 })
			p := plantest.New(t, project.Native, wider)
			p.Migrate(t, pool)
			p.Generate(t, retained, plan.Confirmations{})
			producer := plantest.Hold(t, pool, "INSERT INTO queue.job VALUES (1)")

			var victim, others errgroup.Group
			victim.Go(func() error { return up(t, p, pool, migrate.Options{}) })
			plantest.Await(t, pool, builder)
			pid := plantest.Await(t, pool, target)
			const index = "SELECT 'queue.job_q_done'::regclass::oid::text"
			started := plantest.Strings(t, pool, index)[0]
			plantest.Exec(t, pool, "INSERT INTO queue.job VALUES (2)") // traffic goes on

			var waiting sync.WaitGroup
			blocked := make(chan struct{})
			sawBuild := sync.OnceFunc(func() { close(blocked) })
			for range 4 {
				waiting.Add(1)
				sawTurn := sync.OnceFunc(waiting.Done)
				others.Go(func() error {
					defer sawBuild()
					defer sawTurn()
					return up(t, p, pool, migrate.Options{Log: func(line string) {
						if sawTurn(); strings.HasSuffix(line, "trying again") {
							sawBuild()
						}
					}})
				})
			}
			waiting.Wait()
			kill(t, pool, pid)
			if name == "turn" {
				<-blocked
			}
			plantest.Exec(t, producer, "COMMIT")
			if err := others.Wait(); err != nil {
				t.Fatal(err)
			}
			err, rebuilt := victim.Wait(), plantest.Strings(t, pool, index)[0] != started
			if want := name == "builder"; rebuilt != want || (err != nil) != want {
				t.Errorf("rebuilt: %t; the first migrator gave %v", rebuilt, err)
			}
			p.CheckFresh(t, pool)
			plantest.Expect(t, pool, "SELECT a::text FROM queue.job ORDER BY a", "1", "2")
		})
	}
}
