package record_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/record"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// rig is a recorder, and a table that writes a statement's rows all or none.
type rig struct {
	*looptest.World
	*record.Recorder
	ledger *ledger.Ledger
	stored map[int64][]string
	trips  int
	// judge says what the database does with a row: nil writes it.
	judge func(id int64, state string) error
}

var errBusy = errors.New("the row is locked")

func newRig(w *looptest.World) *rig {
	l, _, _ := w.Loop()
	r := &rig{World: w, ledger: ledger.New(1, time.Hour), stored: map[int64][]string{}, judge: func(int64, string) error { return nil }}
	store := record.Store{
		Complete: func(_ context.Context, _ statement.DB, a statement.Complete) ([]statement.Miss, error) {
			return r.write(a.IDs, slices.Repeat([]string{"done"}, len(a.IDs)))
		},
		Record: func(_ context.Context, _ statement.DB, a statement.Record) ([]statement.Miss, error) {
			states := slices.Clone(a.States)
			for i := 0; a.Unfollowed && i < len(states); i++ {
				states[i] += " unfollowed"
			}
			if strings.Contains(strings.Join(a.Errors, ""), "→") && r.trips > 0 {
				return nil, failure("22P05")
			}
			return r.write(a.IDs, states)
		},
	}
	r.Recorder = record.New(l.Routes(nil)[0], r.ledger, store, outcome.Policy{FollowUp: "log"}, func() time.Duration { return 0 })
	r.ledger.OnSettle(r.Add)
	l.Add(r.Recorder)
	return r
}

func (r *rig) write(ids []int64, states []string) (missed []statement.Miss, _ error) {
	r.trips++
	written := map[int64]string{}
	for i, id := range ids {
		switch err := r.judge(id, states[i]); {
		case errors.Is(err, errBusy):
			missed = append(missed, statement.Miss{ID: id, Busy: true})
		case err != nil:
			return nil, err
		default:
			written[id] = states[i]
		}
	}
	for id, state := range written {
		r.stored[id] = append(r.stored[id], state)
	}
	return missed, nil
}

// succeed gives so many messages their successes, over about a second.
func (r *rig) succeed(n int64) {
	for id := range n {
		if r.ledger.Settle(r.Leased(r.ledger, id, time.Hour), outcome.Outcome{State: outcome.Done}); r.OneIn(int(n / 100)) {
			r.Run(r.Within(20 * time.Millisecond))
		}
	}
}

func TestEachOutcomeIsStoredOnceInFewTrips(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r := newRig(w)
		r.judge = func(int64, string) error {
			return map[int]error{0: errBusy, 1: errBusy, 2: errBusy, 3: looptest.ErrSilence}[w.IntN(3000)]
		}
		r.succeed(3000)
		w.Run(5 * time.Second)
		for id := range int64(3000) {
			if !slices.Equal(r.stored[id], []string{"done"}) {
				t.Fatalf("message %d was stored as %q", id, r.stored[id])
			}
		}
		if len(r.ledger.All()) > 0 || r.trips > 150 {
			t.Errorf("%d are still held after %d trips", len(r.ledger.All()), r.trips)
		}
	})
}

func TestRefusedOutcomeTakesTheFirstFormThatIsAccepted(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r, ids := newRig(w), w.Perm(500)
		accepts := map[int64]string{int64(ids[0]): "dead", int64(ids[1]): "dead unfollowed", int64(ids[2]): "nothing"}
		r.judge = func(id int64, state string) error {
			return map[bool]error{true: looptest.Refusal()}[state != cmp.Or(accepts[id], "done")]
		}
		r.succeed(500)
		if w.Run(5 * time.Second); len(r.ledger.All()) != 1 {
			t.Fatalf("%d are still held", len(r.ledger.All()))
		}
		accepts[int64(ids[2])] = "done"
		w.Run(3 * time.Second)
		for id := range int64(500) {
			if want := cmp.Or(accepts[id], "done"); !slices.Equal(r.stored[id], []string{want}) {
				t.Errorf("message %d was stored as %q, want %s", id, r.stored[id], want)
			}
		}
	})
}

func TestOutcomesThatALeaseRolledBackGoAlone(t *testing.T) {
	r := newRig(looptest.New(t, 0))
	r.succeed(1)
	ride := r.Ride(false)
	ride.Arrived(looptest.Refusal())
	if len(ride.Steps) != 1 || len(r.Ride(false).Steps) != 0 {
		t.Fatal("the outcome went with no lease, or with a second one")
	}
	if r.Run(time.Second); !slices.Equal(r.stored[0], []string{"done"}) {
		t.Errorf("it was stored as %q", r.stored[0])
	}
}

func failure(code string) error { return &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: code} }

func TestSuccessesOutlastAFaultThatRefusesEveryWrite(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		r := newRig(w)
		r.judge = func(int64, string) error { return looptest.Refusal() }
		r.succeed(5)
		w.Run(3*time.Second + w.Within(5*time.Second))
		r.judge = func(int64, string) error { return nil }
		w.Run(5 * time.Second)
		for id := range int64(5) {
			if !slices.Equal(r.stored[id], []string{"done"}) {
				t.Errorf("message %d was stored as %q", id, r.stored[id])
			}
		}
	})
}

func TestBlockedOutcomesDoNotStarveARefusedOne(t *testing.T) {
	looptest.Seeds(t, 5, func(t *testing.T, w *looptest.World) {
		r := newRig(w)
		r.judge = func(id int64, state string) error {
			if id < 8 {
				return failure("55P03")
			}
			return map[string]error{"done": looptest.Refusal()}[state]
		}
		r.succeed(9)
		if w.Run(10 * time.Second); !slices.Equal(r.stored[8], []string{"dead"}) {
			t.Errorf("it was stored as %q", r.stored[8])
		}
	})
}

func TestErrorThatTheEncodingLacksIsQuotedAndKeepsItsFollowUp(t *testing.T) {
	r := newRig(looptest.New(t, 0))
	r.judge = func(int64, string) error { return map[bool]error{true: failure("57014")}[r.trips == 1] }
	r.ledger.Settle(r.Leased(r.ledger, 1, time.Hour), outcome.Outcome{State: outcome.Dead, Error: "a → b"})
	if r.Run(5 * time.Second); !slices.Equal(r.stored[1], []string{"dead"}) {
		t.Errorf("it was stored as %q", r.stored[1])
	}
}
