package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

const lease = time.Second

// rig is a fetcher whose table never runs out, and whose messages stay until the test ends them.
type rig struct {
	*looptest.World
	process  *looptest.Process
	ledger   *ledger.Ledger
	budget   trip.Budget
	slots    int
	open     bool
	admitted []*ledger.Message
	// row can change each row that is leased.
	row func(*statement.Leased[string])
	// after is called when a lease has been made.
	after func() error
	shard *fetch.Shard
	reach int32 // of the last lease
}

func (r *rig) Free(calls int) int { return r.slots - calls - r.ledger.Count(ledger.Leased) }
func (*rig) Worth(int) bool       { return true }
func (*rig) Receiving()           {}

func (r *rig) Confirm() (trip.Step, func() bool) {
	return looptest.Nothing, func() bool { return r.open }
}

func newRig(w *looptest.World, slots int) *rig {
	l, p, _ := w.Loop()
	r := &rig{World: w, process: p, ledger: ledger.New(1, lease), slots: slots, open: true, budget: trip.Budget{Most: 1 << 20}}
	r.row, r.after = func(*statement.Leased[string]) {}, func() error { return nil }
	intake := &fetch.Intake{
		Loop: l, Ledger: r.ledger, Permit: r, Budget: &r.budget, Tally: new(report.Tally), Lease: lease, ExpireAfter: time.Hour,
		Policy: outcome.Policy{MaxAttempts: 3, AtMostOnce: true}, Admit: func(m *ledger.Message) { r.admitted = append(r.admitted, m) },
	}
	id := int64(0)
	store := fetch.Store{Lease: fetch.Typed(func(_ context.Context, _ statement.DB, a statement.Lease) (rows []statement.Leased[string], _ error) {
		r.reach = a.Reach
		for range a.Limit {
			id++
			now := statement.Timestamptz(w.Clock().Add(-time.Minute))
			rows = append(rows, statement.Leased[string]{ID: id, Attempt: 1, Locked: a.Limit, DueAt: now, EnqueuedAt: now, Message: fmt.Sprint(id)})
			r.row(&rows[len(rows)-1])
		}
		w.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		return rows, r.after()
	})}
	r.shard = fetch.NewShard(l.Routes(nil)[0], store, intake, plan.New(slots, 1, time.Second, ablation.Off{}), time.Second)
	l.Add(fetch.New(intake, r, []*fetch.Shard{r.shard}, 500, false))
	return r
}

func TestFetcherFillsTheFreeSlotsAndNoMore(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		r := newRig(w, 1+w.IntN(300))
		r.after = func() error { return map[bool]error{true: looptest.ErrSilence}[w.OneIn(10)] }
		for range 5 {
			if w.Run(2 * time.Second); len(r.admitted) != r.slots {
				t.Fatalf("it holds %d messages for %d slots", len(r.admitted), r.slots)
			}
			for range 1 + w.IntN(r.slots) {
				m := r.admitted[0]
				if r.admitted = r.admitted[1:]; *m.Body.(*string) != fmt.Sprint(m.ID) {
					t.Fatalf("message %d has another's body", m.ID)
				}
				r.ledger.Settle(m, outcome.Outcome{State: outcome.Done})
				r.ledger.Finish(m, ledger.Stored)
			}
		}
	})
}

func TestParkingKeepsItsReachThroughAReceiveThatParksNothing(t *testing.T) {
	r := newRig(looptest.New(t, 0), 4)
	var reaches []int32
	r.after = func() error {
		reaches = append(reaches, r.reach)
		return nil
	}
	r.row = func(l *statement.Leased[string]) { l.Parked = len(reaches) != 1 }
	r.Until(time.Second, func() bool { return len(r.admitted) > 0 })
	for _, m := range r.admitted {
		r.ledger.Settle(m, outcome.Outcome{State: outcome.Done})
		r.ledger.Finish(m, ledger.Stored)
	}
	if !r.Until(time.Second, func() bool { return len(reaches) >= 3 }) || !slices.Equal(reaches[:3], []int32{4, 4 + 8, 4 + 4}) {
		t.Errorf("the receives reached %v rows", reaches)
	}
}

func TestFetcherStopsWhileOutcomesAreUnstored(t *testing.T) {
	looptest.Seeds(t, 5, func(t *testing.T, w *looptest.World) {
		r := newRig(w, 100)
		for range 20 {
			w.Run(100 * time.Millisecond)
			r.ledger.GiveBack(r.admitted, func(*ledger.Message) bool { return true })
			r.admitted = nil
		}
		if n := len(r.ledger.All()); n != 600 {
			t.Errorf("it holds %d messages", n)
		}
	})
}

func TestMessagesThatMustNotRunGetTheirOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*rig)
		want    outcome.State
		refund  bool
	}{
		"paused":       {func(r *rig) { r.open = false }, outcome.Queued, true},
		"late":         {func(r *rig) { r.after = func() error { r.process.Sleep(lease); return nil } }, outcome.Queued, true},
		"no attempts":  {func(r *rig) { r.row = func(l *statement.Leased[string]) { l.Attempt = 4 } }, outcome.Dead, true},
		"expired":      {func(r *rig) { r.row = func(l *statement.Leased[string]) { l.EnqueuedAt = statement.Timestamptz(0) } }, outcome.Dead, true},
		"newer label":  {func(r *rig) { r.row = func(l *statement.Leased[string]) { l.Unfit = codec.ErrNewer } }, outcome.Queued, true},
		"does not fit": {func(r *rig) { r.row = func(l *statement.Leased[string]) { l.Unfit = errors.ErrUnsupported } }, outcome.Queued, false},
	} {
		r := newRig(looptest.New(t, 0), 5)
		c.prepare(r)
		if !r.Until(time.Minute, func() bool { return len(r.ledger.All()) > 0 }) || len(r.admitted) > 0 {
			t.Fatalf("%s: %d messages were admitted", name, len(r.admitted))
		}
		if m := r.ledger.All()[0]; m.State() != ledger.Recording || m.Outcome.State != c.want || m.Outcome.Refund != c.refund {
			t.Errorf("%s: the message is %s, with %+v", name, m.State(), m.Outcome)
		}
	}
}

func TestLateLeaseLeavesANewerAttemptAlone(t *testing.T) {
	r := newRig(looptest.New(t, 0), 1)
	var newer *ledger.Message
	r.after = func() error {
		r.process.Sleep(2 * lease)
		newer = r.Leased(r.ledger, 1, lease)
		return nil
	}
	if r.Run(2*lease + 100*time.Millisecond); len(r.ledger.All()) != 1 || !r.ledger.Safe(newer, r.Now()) {
		t.Errorf("the newer attempt has the lease %+v", newer.Lease)
	}
}

// The server heeds no time-out while it writes out a jsonb value, so the lease meets only silence.
func TestMessageThatSilencesItsLeasesIsDead(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r, huge, endless := newRig(w, 30), w.Int64N(15), 15+w.Int64N(15)
		r.after = func() error { return context.DeadlineExceeded }
		r.shard.Route.Loop().Add(fetch.NewUnreadable(r.shard, fetch.UnreadableStore{
			Sweep: func(context.Context, statement.DB, statement.Sweep) (rows []statement.Live, _ error) {
				for id := range int64(30) {
					if r.ledger.Find(id) == nil {
						rows = append(rows, statement.Live{ID: id})
					}
				}
				return rows, nil
			},
			Sizes: func(_ context.Context, _ statement.DB, ids []int64) (sizes []statement.Sized, _ error) {
				for _, id := range ids {
					if sizes = append(sizes, statement.Sized{ID: id, Bytes: map[int64]int{huge: 1 << 29}[id]}); id == endless {
						return nil, &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: "54000", Routine: "enlargeStringInfo"}
					}
				}
				return sizes, nil
			},
			Seize: func(_ context.Context, _ statement.DB, s statement.Seizure) ([]int64, error) {
				return []int64{s.ID}, nil
			},
		}, 1<<27))
		w.Run(time.Second)
		for _, id := range []int64{huge, endless} {
			if m := r.ledger.Find(id); m == nil || m.Outcome.State != outcome.Dead || len(r.ledger.All()) != 2 {
				t.Errorf("message %d is %+v, among %d", id, m, len(r.ledger.All()))
			}
		}
	})
}
