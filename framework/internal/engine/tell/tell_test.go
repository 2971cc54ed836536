package tell

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

func TestWriteInDoubtIsToldAsTheRowShows(t *testing.T) {
	failed := errors.New("failed")
	retry, done := outcome.Outcome{State: outcome.Queued, Delay: time.Second, Error: "failed"}, outcome.Outcome{State: outcome.Done}
	for name, c := range map[string]struct {
		outcome    outcome.Outcome
		committing bool
		row        statement.Standing
		state      outcome.State
		err        error
	}{
		"a success that was stored":      {done, false, statement.Standing{}, outcome.Done, nil},
		"a success that was not":         {done, false, statement.Standing{State: "queued"}, "", outcome.ErrLeaseLost},
		"a retry that was stored":        {retry, false, statement.Standing{State: "queued", Lapsed: 1}, Delayed, failed},
		"a retry that has since run":     {retry, false, statement.Standing{}, Delayed, failed},
		"a retry that was cancelled":     {retry, false, statement.Standing{State: "cancelled"}, outcome.Cancelled, failed},
		"a retry whose lease had lapsed": {retry, false, statement.Standing{State: "queued", Lapsed: 2}, "", outcome.ErrLeaseLost},
		"a commit that went through":     {retry, true, statement.Standing{State: "done"}, outcome.Done, nil},
	} {
		m := &ledger.Message{Job: ledger.Job{Attempt: 2}, Outcome: c.outcome, InDoubt: true, Account: ledger.Account{Row: &c.row, Missed: true, Committing: c.committing}}
		if c.outcome == retry {
			m.Account.Err = failed
		}
		if o, worth := describe(m, ledger.Stored, false); !worth || o.State != c.state || !errors.Is(o.Err, c.err) {
			t.Errorf("%s is told (%t) as %q with %v", name, worth, o.State, o.Err)
		}
	}
}

func TestBacklogDropsSuccessesFirst(t *testing.T) {
	for _, c := range []struct{ bytes, fit int }{{1, mostOutcomes}, {mostBytes / 10, 10}, {2 * mostBytes, 1}} {
		var b backlog
		for range c.fit + 3 {
			b.add(Outcome{routine: true, bytes: c.bytes})
		}
		for id := range c.fit + 2 {
			b.add(Outcome{ID: int64(id), bytes: c.bytes})
		}
		if want := (dropped{c.fit + 3, 2}); b.dropped != want {
			t.Errorf("of outcomes of %d bytes it dropped %+v, want %+v", c.bytes, b.dropped, want)
		}
		for id := range c.fit {
			if o, ok := b.next(false); !ok || o.routine || o.ID != int64(id) {
				t.Fatalf("outcome %d is %+v", id, o)
			}
		}
	}
}

func TestSlowCallbackHearsOfFailuresBeforeTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		heard := make(chan int64, 100)
		teller := New(func(ctx context.Context, o Outcome) {
			heard <- o.ID
			select {
			case <-time.After(900 * time.Millisecond):
			case <-ctx.Done():
			}
		}, slog.New(slog.NewTextHandler(&log, nil)))
		for id := range int64(50) {
			teller.add(Outcome{ID: id, routine: id != 1 && id != 49})
		}
		stopped, stop := context.WithCancel(t.Context())
		stop()
		began := time.Now()
		teller.Run(stopped, stopped.Done(), 4*time.Second)
		<-teller.told
		close(heard)
		var ids []int64
		for id := range heard {
			ids = append(ids, id)
		}
		if !slices.Equal(ids, []int64{0, 1, 49, 2, 3}) || time.Since(began) != 4*time.Second || !strings.Contains(log.String(), "successes=45 failures=0") {
			t.Errorf("in %s it heard of %v, and logged:\n%s", time.Since(began), ids, &log)
		}
	})
}
