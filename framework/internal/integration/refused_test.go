package integration

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// asking is a handler of ask that counts its runs, and fails the negative numbers for good.
func asking(ran *tally) gen.AskHandlerFunc {
	return func(_ context.Context, job *framework.Job[gen.Ask]) (gen.Answer, error) {
		if ran.add(job.ID); job.Message.N < 0 {
			return gen.Answer{}, framework.Fail(errors.New("negative"))
		}
		return gen.Answer{}, nil
	}
}

// refuse has the database refuse the writes to a queue for which a condition holds.
func (r *rig) refuse(queue, event, condition string) {
	r.Helper()
	r.Exec(`CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'out of order'; END $$;
		CREATE TRIGGER refuse BEFORE ` + event + ` ON queue.` + queue + ` FOR EACH ROW WHEN (` + condition + `) EXECUTE FUNCTION refuse()`)
}

const lastError = "q_errors -> -1 ->> 'error'"

func TestMessageWhoseFollowUpIsRefusedEndsAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		accepted   string
		n, refused int
	}{"some": {"n % 100 <> 7", 600, 6}, "all": {"false", 60, 60}} {
		t.Run(name, func(t *testing.T) {
			r, n := newRig(t), c.n
			r.Exec("ALTER TABLE queue.report ADD CONSTRAINT picky CHECK (" + c.accepted + ")")
			r.fill("ask", n)
			var ran tally
			stop := r.run(buildFor(r, r.Pool, framework.Config{}, asking(&ran)))
			r.untilDrained("ask")
			r.Must(stop())
			ran.expectEachOnce(r, n)
			r.expect(strconv.Itoa(c.refused), "SELECT count(*) FROM queue.ask WHERE q_state = 'unknown' AND "+lastError+" LIKE '%succeeded%picky%'")
			r.expect(strconv.Itoa(n-c.refused), "SELECT count(*) FROM queue.ask JOIN queue.report USING (n) WHERE ask.q_state = 'done'")
			r.untilLogged("id=7 ")
		})
	}
}

func TestEveryEndOutlivesARefusedFollowUp(t *testing.T) {
	r := newRig(t)
	r.Exec(`ALTER TABLE queue.report ADD CONSTRAINT picky CHECK (n > 100);
		INSERT INTO queue.ask VALUES (-1), (0);
		INSERT INTO queue.ask (n, q_attempt, q_token, q_leased_until, q_claimed) SELECT n, 1, 7, now(), true FROM unnest(ARRAY[101, 5, 102]) n`)
	stop := r.run(buildFor(r, r.Pool, framework.Config{}, asking(new(tally))))
	r.untilDrained("ask")
	r.Must(stop())
	r.expectRows("ask", "dead/1 cancelled/0 unknown/1 unknown/1 unknown/1")
	r.expect("{-1,0,5}", "SELECT array_agg(n ORDER BY n) FROM queue.ask WHERE "+lastError+" LIKE '%no on_finish message%picky%'")
	r.expect("true", "SELECT "+lastError+" LIKE '%negative%' FROM queue.ask WHERE n = -1")
	r.expect("{101,102}", "SELECT array_agg(n ORDER BY n) FROM queue.report")
}

func TestRefusedSuccessIsDeadAndNotRunAgain(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 20)
	r.refuse("plain", "DELETE", "OLD.n = 7")
	var ran tally
	stop := work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Plain]) error {
		ran.add(job.Message.N)
		return nil
	})
	r.untilDrained("plain")
	r.Must(stop())
	ran.expectEachOnce(r, 20)
	r.expect("7 dead true", "SELECT string_agg(n || ' ' || q_state || ' ' || ("+lastError+" LIKE '%out of order%'), ',') FROM queue.plain")
}

func TestRefusedCompletionOfATransactionIsDeadAtOnce(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 3)
	r.refuse("ledger", "UPDATE", "NEW.n = 2 AND NEW.q_state = 'done'")
	r.run(buildFor(r, r.Pool, framework.Config{}, entering(func(context.Context, pgx.Tx, *ledgerJob) error { return nil })))
	r.untilDrained("ledger")
	r.expectRows("ledger", "done/1 dead/1 done/1")
	r.expect("{1,3}", "SELECT array_agg(n ORDER BY n) FROM entries")
}

func TestRowThatTakesNoOutcomeIsNamedAndWaits(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 20)
	r.refuse("brisk", "UPDATE", "NEW.n = 7 AND NEW.q_token IS NULL")
	work(r, framework.Config{}, succeed[gen.Brisk])
	r.untilSQL("SELECT array_agg(n) = '{7}' FROM queue.brisk WHERE q_state <> 'done'")
	r.untilLogged("id=7")
	r.Exec("DROP TRIGGER refuse ON queue.brisk")
	r.untilDrained("brisk")
	r.expectRows("brisk", strings.TrimSpace(strings.Repeat("done/1 ", 20)))
}

func TestFollowUpThatWaitsForATwinHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.Exec("CREATE UNIQUE INDEX ON queue.report (n)")
	tx := r.begin("INSERT INTO queue.report (n) VALUES (7)")
	r.fill("ask", 8)
	r.run(buildFor(r, r.Pool, framework.Config{}, asking(new(tally))))
	r.untilSQL("SELECT array_agg(n) = '{7}' FROM queue.ask WHERE q_state <> 'done'")
	r.Must(tx.Rollback(t.Context()))
	r.untilSQL("SELECT bool_and(q_state = 'done') FROM queue.ask")
}
