package anchor

import (
	"testing"
	"time"
)

func at(seconds int, next uint64) Covered {
	return Covered{Snapshot: &Snapshot{Clock: Stamp(0).Add(time.Duration(seconds) * time.Second), Unlisted: next, Next: next}}
}

func TestFailoverSendsTheAnchorToTheHead(t *testing.T) {
	for name, after := range map[string]Covered{"clock": at(50, 1000), "transaction ids": at(200, 900)} {
		a := New()
		a.Finish(a.Advance(), at(100, 1000))
		if a.Advance().From == Head {
			t.Fatal("an empty receive did not move the anchor")
		}
		if a.Finish(a.Advance(), after); a.Advance().From != Head {
			t.Errorf("the %s went back, and the anchor did not", name)
		}
	}
}

func TestOvertakenReplyIsNoFailover(t *testing.T) {
	a := New()
	first, second := a.Advance(), a.Advance()
	a.Finish(second, at(101, 1001))
	if a.Finish(first, at(100, 1000)); a.Advance().From == Head {
		t.Error("the anchor went back to the head")
	}
}

func TestDebtDuringARewindIsKept(t *testing.T) {
	a := New()
	a.Finish(a.Advance(), at(100, 1000))
	a.Owe(Span{At(50), 60})
	rewind := a.Rewind()
	a.Owe(Span{At(55), 56})
	if a.Finish(rewind, at(101, 1000)); !a.Owes() || a.Rewind().From != At(55) {
		t.Error("the second debt was lost")
	}
}

func TestLongJobDoesNotHoldSweepsBack(t *testing.T) {
	a := New()
	now := at(100, 1000)
	a.Finish(a.Advance(), now)
	long := Live{Position: Position{Due: 5, ID: 7}, Token: 1, LeasedUntil: Dusk}
	a.FinishSweep(a.Sweep(time.Second), now.Snapshot.Clock, []Live{long}, nil)
	sweep := a.Sweep(time.Second)
	if !long.Before(sweep.From) || len(sweep.IDs) != 1 {
		t.Fatalf("the next sweep is %+v", sweep)
	}
	if a.FinishSweep(sweep, now.Snapshot.Clock, nil, nil); len(a.Sweep(time.Second).IDs) != 0 {
		t.Error("a row that is gone is still watched")
	}
}

func TestSweepPastTheAnchorDoesNotGoOnForEver(t *testing.T) {
	a := New()
	now := at(100, 1000)
	now.Full, now.Last = true, Position{Due: 5, ID: 1}
	a.Finish(a.Advance(), now)
	others := make([]Live, SweepLimit) // due at the same time, and leased by other workers
	for i := range others {
		others[i] = Live{Position: Position{Due: 5, ID: int64(2 + i)}, Token: 1, LeasedUntil: Dusk}
	}
	if a.FinishSweep(a.Sweep(time.Second), now.Snapshot.Clock, others, nil).More {
		t.Error("the sweep goes on, although the floor can rise no further")
	}
}
