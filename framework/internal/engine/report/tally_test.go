package report

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/store/figures"
)

func TestReportsAddUpToTheTotal(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		held := ledger.New(1, time.Second)
		tally := NewTally(held)
		var want, reported figures.Counts
		for id := range int64(500) {
			c := []struct {
				outcome.Outcome
				counts *int64
			}{
				{outcome.Outcome{State: outcome.Done}, &want.Done}, {outcome.Outcome{State: outcome.Queued}, &want.Retried}, {outcome.Retire("old"), &want.Failed},
				{outcome.Outcome{State: outcome.Unknown}, &want.Failed}, {outcome.Release, new(int64)}, {outcome.Outcome{State: outcome.Cancelled}, new(int64)},
			}[w.IntN(6)]
			m, fate := w.Leased(held, id, time.Second), ledger.Fate(w.IntN(3))
			held.Settle(m, c.Outcome)
			if held.Finish(m, fate); fate != ledger.Lost {
				*c.counts++
			}
			take := w.OneIn(20) || id == 499
			status := tally.Status(figures.Serving{}, take)
			if take {
				reported.Add(status.recent)
			}
			if status.Total != want {
				t.Fatalf("the total is %+v, want %+v", status.Total, want)
			}
		}
		if reported != want {
			t.Errorf("it reported %+v, want %+v", reported, want)
		}
	})
}
