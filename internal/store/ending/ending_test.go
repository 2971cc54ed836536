package ending_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// The order of the unique key is neither that of its table's columns nor that of their names.
const declarations = `
CREATE TYPE queue.answer AS (twice bigint);
CREATE TABLE queue.job (k integer NOT NULL, a integer NOT NULL, b integer NOT NULL)
WITH (delivery = 'at_most_once', key = 'k', ordered = true, retain = '1h', result = 'queue.answer', on_finish = 'next');
CREATE TABLE queue.next (a integer NOT NULL, b bigint NOT NULL, message_id bigint, final_state text, final_error text, twice bigint, UNIQUE (b, a));
`

// rig ends messages of queue.job as a worker does, by its generated statements, and as an operator does.
type rig struct {
	pgtest.Rig
	pool       *pgxpool.Pool
	statements string
	queue      *admin.Queue
}

func newRig(t *testing.T) *rig {
	url := pgtest.URL(t)
	r := &rig{Rig: pgtest.NewRig(t, url), pool: pgtest.Connect(t, url)}
	p := plantest.New(t, project.Native, declarations)
	p.Migrate(t, r.pool)
	out, err := emit.Emit(emit.Input{Project: &project.Project{Queries: "queries", Gen: "gen", Package: "gen", Migrations: "gen/migrations"}, Schema: p.Schema})
	r.Must(err)
	r.statements = string(out.Files["queries/job"+emit.StatementSuffix])
	r.queue, err = admin.Open(t.Context(), txn.Pgx{Beginner: r.pool}, "queue", "job")
	r.Must(err)
	return r
}

var argument = regexp.MustCompile(`sqlc\.arg\('?(\w+)'?\)`)

// worker is a generated statement for two messages that have the token 7. Record cancels them.
func (r *rig) worker(name string, first, second int) string {
	_, sql, _ := strings.Cut(r.statements, "-- name: "+name+"Job :many")
	sql, _, _ = strings.Cut(sql, ";\n")
	values := map[string]string{
		"q_ids": fmt.Sprintf("'{%d,%d}'", first, second), "q_tokens": "'{7,7}'", "q_field_1": "'{NULL,NULL}'",
		"q_states": "'{cancelled,cancelled}'", "q_delays": "'{0,0}'", "q_refunds": "'{f,f}'", "q_returns": "'{f,f}'", "q_errors": `'{"",""}'`, "q_unfollowed": "false",
	}
	return argument.ReplaceAllStringFunc(sql, func(arg string) string { return values[argument.FindStringSubmatch(arg)[1]] })
}

// Each has a worker end messages 1 and 2, and an operator 3 and 4.
var endings = map[string]struct {
	statement string
	action    admin.Action
	state     string
	prepare   string
}{
	"done": {"Complete", admin.MarkDone, "done", `UPDATE queue.job SET q_state = 'unknown', q_finished_at = '2001-01-01', q_claimed = true, q_token = 7`},
	"cancelled": {"Record", admin.Cancel, "cancelled",
		`UPDATE queue.job SET q_token = 7, q_leased_until = now() + '1h' WHERE q_id <= 2`},
	"cancelled as the lease lapses": {"Reclaim", admin.Cancel, "cancelled",
		`UPDATE queue.job SET q_token = 7, q_leased_until = now(), q_cancel = true WHERE q_id <= 2`},
}

func (r *rig) add(values string) {
	r.Exec(`INSERT INTO queue.job (k, a, b, q_stage, q_errors) SELECT *, 2, '[{"error": "once"}]' FROM (VALUES ` + values + `) AS v`)
}

func TestWorkersAndOperatorsLeaveTheSameRows(t *testing.T) {
	t.Parallel()
	for name, e := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.add("(1, 1, 10), (2, 2, 20), (3, 3, 30), (4, 4, 40)")
			r.Exec(e.prepare)
			r.Exec(r.worker(e.statement, 1, 2))
			_, err := r.queue.Apply(t.Context(), e.action, admin.Filter{IDs: []int64{3, 4}}, nil)
			r.Must(err)
			plantest.Expect(t, r.pool, `SELECT count(*) || ' ' || ended FROM (
				SELECT ROW(j.q_state, j.q_finished_at > now() - interval '1h', j.q_token, j.q_leased_until, j.q_cancel, j.q_stage, j.q_errors -> 0 ->> 'error',
					n.a = j.a AND n.b = j.b, n.final_state, n.final_error, n.twice)::text AS ended
				FROM queue.job j LEFT JOIN queue.next n ON n.message_id = j.q_id) AS e GROUP BY ended`,
				fmt.Sprintf("4 (%s,t,,,,3,once,t,%[1]s,,)", e.state))
		})
	}
}

// Each inserts one follow-up, and is stopped before its second until the other has come as far as it can.
// If they began with different keys, each would then wait for the other's.
func TestWorkersAndOperatorsDoNotDeadlockOverFollowUps(t *testing.T) {
	t.Parallel()
	for name, e := range endings {
		// Whatever the order of ids, and of a, that of b has to decide for both.
		for order, messages := range map[string]string{
			"the worker's ids agree":   "(1, 2, 10), (2, 1, 20), (3, 1, 20), (4, 2, 10)",
			"the operator's ids agree": "(1, 1, 20), (2, 2, 10), (3, 2, 10), (4, 1, 20)",
		} {
			t.Run(name+"/"+order, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.add(messages)
				r.Exec(e.prepare)
				r.Exec(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
					IF current_setting('test.inserted', true) = 'one' THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
					PERFORM set_config('test.inserted', 'one', true);
					RETURN NEW;
				END $$;
				CREATE TRIGGER stall BEFORE INSERT ON queue.next FOR EACH ROW EXECUTE FUNCTION stall()`)
				barrier := plantest.Hold(t, r.pool, "SELECT pg_advisory_xact_lock(1)")
				var both errgroup.Group
				both.Go(func() error {
					_, err := r.pool.Exec(t.Context(), r.worker(e.statement, 1, 2))
					return err
				})
				both.Go(func() error {
					_, err := r.queue.Apply(t.Context(), e.action, admin.Filter{IDs: []int64{3, 4}}, nil)
					return err
				})
				plantest.Await(t, r.pool, `SELECT '' FROM pg_stat_activity WHERE datname = current_database() AND cardinality(pg_blocking_pids(pid)) > 0 HAVING count(*) = 2`)
				r.Must(barrier.Rollback(t.Context()))
				r.Must(both.Wait())
				// An action that loses a deadlock is tried again, and draws more ids.
				plantest.Expect(t, r.pool, "SELECT last_value::text FROM queue.next_q_id_seq", "4")
				plantest.Expect(t, r.pool, "SELECT b::text FROM queue.next ORDER BY q_id", "10", "20")
			})
		}
	}
}
