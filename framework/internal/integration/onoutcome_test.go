package integration

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

var errDeclined = errors.New("declined")

// hearing is a worker whose outcomes a test reads.
type hearing struct {
	*rig
	outcomes chan framework.Outcome
}

// hearFrom runs a worker. When the test ends, it must have heard of nothing that the test has not read.
func hearFrom[H any](r *rig, h H) hearing {
	outcomes := make(chan framework.Outcome, 100)
	r.Cleanup(func() {
		if len(outcomes) > 0 {
			r.Errorf("it also heard %+v", <-outcomes)
		}
	})
	r.run(buildFor(r, r.Pool, framework.Config{OnOutcome: func(_ context.Context, o framework.Outcome) { outcomes <- o }}, h))
	return hearing{r, outcomes}
}

// expectHeard reads outcomes, such as "7/1 dead" for an id, an attempt and a state, and returns them in that order.
func (h hearing) expectHeard(want ...string) []framework.Outcome {
	h.Helper()
	got := make([]framework.Outcome, len(want))
	for range want {
		o := await(h.rig, h.outcomes)
		i := slices.Index(want, fmt.Sprintf("%d/%d %s", o.ID, o.Attempt, o.State))
		if i < 0 || got[i].ID != 0 {
			h.Fatalf("it heard %+v, want each of %q once", o, want)
		}
		got[i] = o
	}
	return got
}

func (h hearing) expectCause(o framework.Outcome, want error) {
	h.Helper()
	if !errors.Is(o.Err, want) {
		h.Errorf("message %d has the error %v, want %v", o.ID, o.Err, want)
	}
}

func TestOnOutcomeHearsEachAttemptOnceItIsStored(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 5)
	outcomes := make(chan framework.Outcome, 100)
	work(r, framework.Config{OnOutcome: func(ctx context.Context, o framework.Outcome) {
		var stored bool
		err := r.Pool.QueryRow(ctx, "SELECT q_state::text = $2 FROM queue.brisk WHERE q_id = $1", o.ID, string(o.State)).Scan(&stored)
		if err != nil || !stored && o.State != framework.Delayed {
			t.Errorf("%+v is not committed: %v", o, err)
		}
		outcomes <- o
	}}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		switch job.Message.N {
		case 2:
			return errDeclined
		case 3:
			if job.Attempt == 1 {
				panic(errDeclined)
			}
		case 4:
			return framework.Cancel(errDeclined)
		case 5:
			return framework.Snooze(time.Hour)
		}
		return nil
	})
	h := hearing{r, outcomes}
	got := h.expectHeard("1/1 done", "2/1 delayed", "2/2 delayed", "2/3 dead", "3/1 delayed", "3/2 done", "4/1 cancelled", "5/1 delayed")
	if want := (framework.Outcome{Queue: "brisk", ID: 2, Message: gen.Brisk{N: 2}, Attempt: 3, Err: errDeclined, State: framework.Dead}); got[3] != want {
		t.Errorf("it heard %+v, want %+v", got[3], want)
	}
	for i, want := range []error{nil, errDeclined, errDeclined, errDeclined, errDeclined, nil, errDeclined, framework.ErrSnoozed} {
		h.expectCause(got[i], want)
	}
	if p := got[4]; p.Err.Error() != "panic: declined" || !strings.Contains(p.Stack, "onoutcome_test.go") {
		t.Errorf("the panic is %q, at %s", p.Err, p.Stack)
	}
}

func TestOnOutcomeHearsEachJobOfABatch(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.bulk_ledger VALUES (1), (2), (0)")
	h := hearFrom(r, batchTxHandler[gen.BulkLedger](func(_ context.Context, _ pgx.Tx, jobs []*framework.Job[gen.BulkLedger]) error {
		errs := make(framework.BatchErrors, len(jobs))
		for i, job := range jobs {
			if job.Message.N == 2 {
				errs[i] = framework.Fail(errDeclined)
			}
		}
		return errs
	}))
	got := h.expectHeard("1/1 ready", "1/1 done", "2/1 dead", "3/1 cancelled")
	r.expectError(got[0].Err, "rolled back")
	for i, want := range []error{nil, errDeclined, nil} {
		h.expectCause(got[i+1], want)
	}
}

func TestOnOutcomeHearsOfChangesUnderAHandler(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change string
		result error
		heard  []string
		cause  error
	}{
		"cancelled unseen": {"q_cancel = true", errDeclined, []string{"1/1 cancelled"}, errDeclined},
		"replaced":         {"q_replaced = true, q_attempt = 1, note = 'new'", nil, []string{"1/1 ready", "1/2 done"}, nil},
		"replaced, failed": {"q_replaced = true, q_attempt = 1, note = 'new'", framework.Fail(errDeclined), []string{"1/1 ready", "1/2 done"}, errDeclined},
		"taken away":       {"q_token = 7, q_leased_until = now() + '1h'", nil, []string{"1/1 "}, framework.ErrLeaseLost},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Exec("INSERT INTO queue.latest VALUES (1, 'old')")
			h := hearFrom(r, handler[gen.Latest](func(_ context.Context, job *framework.Job[gen.Latest]) error {
				if job.Message.Note == "new" {
					return nil
				}
				_, err := r.Pool.Exec(t.Context(), "UPDATE queue.latest SET "+c.change)
				return errors.Join(err, c.result)
			}))
			h.expectCause(h.expectHeard(c.heard...)[0], c.cause)
		})
	}
}

func TestOnOutcomeHearsOfLapsedLeases(t *testing.T) {
	t.Parallel()
	const lapsed = "q_token = 7, q_attempt = 1, q_leased_until = now() - interval '1s'"
	t.Run("at least once", func(t *testing.T) {
		r := newRig(t)
		r.fill("brisk", 2)
		r.Exec("UPDATE queue.brisk SET " + lapsed + ", q_cancel = nullif(n = 2, false)")
		h := hearFrom(r, handler[gen.Brisk](succeed[gen.Brisk]))
		for _, o := range h.expectHeard("1/1 ready", "2/1 cancelled", "1/2 done")[:2] {
			if h.expectCause(o, framework.ErrLeaseLost); o.Message != nil {
				t.Errorf("a sweep read %v", o.Message)
			}
		}
	})
	t.Run("at most once, on shards", func(t *testing.T) {
		r := newRig(t)
		_, err := r.client.WideMail.Enqueue(t.Context(), gen.WideMailParams{N: 1})
		r.Must(err)
		r.Exec("UPDATE queue.wide_mail SET " + lapsed + ", q_claimed = true")
		h := hearFrom(r, gen.WideMailHandlerFunc(succeed[gen.WideMail]))
		h.expectCause(h.expectHeard("1/1 unknown")[0], framework.ErrLeaseLost)
	})
}

func TestOnOutcomeHearsOfEndsThatNoHandlerChose(t *testing.T) {
	t.Parallel()
	t.Run("refused", func(t *testing.T) {
		r := newRig(t)
		r.refuse("brisk", "UPDATE", "NEW.q_state = 'done'")
		r.fill("brisk", 1)
		r.expectError(hearFrom(r, handler[gen.Brisk](succeed[gen.Brisk])).expectHeard("1/1 dead")[0].Err, "its handler succeeded", "out of order")
	})
	t.Run("expired", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.fleeting (q_enqueued_at) VALUES (now() - interval '1h')")
		r.expectError(hearFrom(r, handler[gen.Fleeting](succeed[gen.Fleeting])).expectHeard("1/1 dead")[0].Err, "expired")
	})
	t.Run("unfit", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.slot VALUES ('infinity')")
		o := hearFrom(r, gen.SlotHandlerFunc(succeed[gen.Slot])).expectHeard("1/1 delayed")[0]
		if r.expectError(o.Err, "does not fit"); o.Message != nil {
			t.Errorf("it was given %v", o.Message)
		}
		r.Exec("DELETE FROM queue.slot")
	})
}

func TestOnOutcomeThatBreaksHarmsNothing(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 50)
	calls, cancelled, release := 0, make(chan bool), make(chan bool)
	defer close(release)
	stop := work(r, framework.Config{DrainTimeout: time.Second, OnOutcome: func(ctx context.Context, _ framework.Outcome) {
		switch calls++; calls {
		case 1:
			panic("the tracker is down")
		case 2:
			runtime.Goexit()
		}
		<-ctx.Done()
		close(cancelled)
		<-release
	}}, handler[gen.Plain](succeed[gen.Plain]))
	r.untilDrained("plain")
	r.untilLogged("the tracker is down")
	r.untilLogged("Goexit")
	r.Must(stop())
	await(r, cancelled)
	r.untilLogged("successes=47 failures=0")
}
