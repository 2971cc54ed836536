package plan_test

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

const simLease = 3 * time.Second

// worker drives the real planner as the engine does. Each trip is spread over
// several instants, so that replies overtake each other.
type worker struct {
	*sim
	planner *plan.Planner
	sweeps  plan.Sweeps
	running int
	dead    bool
	wake    time.Time
}

func (s *sim) startWorker() *worker {
	w := &worker{sim: s, planner: plan.New(s.slots, 1, time.Second, ablation.Off{})}
	w.sweeps.Received(s.db.now, false)
	w.then(0, func() {})
	return w
}

// then has the worker do something later, and look for work after it.
func (w *worker) then(d time.Duration, do func()) {
	w.after(d, func() {
		if !w.dead {
			do()
			w.step()
		}
	})
}

func (w *worker) due(at time.Time, ok bool) bool {
	if ok && at.After(w.db.now) && (at.Before(w.wake) || !w.wake.After(w.db.now)) {
		w.wake = at
		w.then(at.Sub(w.db.now), func() {})
	}
	return ok && !at.After(w.db.now)
}

func (w *worker) step() {
	for w.due(w.planner.Due(w.slots - w.running)) {
		w.receive(w.planner.Begin(w.db.now, w.slots-w.running))
	}
	if w.sweep != noSweeps && w.due(w.sweeps.Due()) {
		w.runSweep()
	}
}

func (w *worker) receive(r *plan.Receive) {
	db := w.db
	if since := db.now.Sub(start); since > traffic/5 && since < traffic {
		w.receives++
	}
	w.after(w.latency(), func() {
		snapshot := db.snapshot()
		if w.blind {
			snapshot = &anchor.Snapshot{Clock: db.clock()}
		}
		w.after(w.latency(), func() {
			rows := db.scan(r.Spans[0], r.Limit, func(r *row) bool { return r.token == 0 && !r.locked })
			result := plan.Result{Snapshot: snapshot, Locked: len(rows), Leased: len(rows), NextDue: anchor.Dusk}
			if len(rows) == 0 {
				w.then(w.latency(), func() { w.planner.Finish(db.now, r, result) })
				return
			}
			result.Oldest, result.Last = rows[0].Due, rows[len(rows)-1].Position
			xid := db.begin()
			for _, r := range rows {
				r.locked = true
			}
			w.after(w.latency(), func() { w.commitLease(r, xid, rows, result) })
		})
	})
}

func (w *worker) commitLease(r *plan.Receive, xid uint64, rows []*row, result plan.Result) {
	db, token := w.db, int64(xid)
	db.end(xid)
	rollback := w.Float64() < w.rollbacks
	for _, r := range rows {
		if r.locked = false; !rollback {
			r.token, r.leasedUntil = token, db.clock().Add(simLease)
			w.waits = append(w.waits, min(db.now.Sub(r.freeSince), db.clock().Sub(r.Due)))
		}
	}
	w.then(w.latency(), func() {
		if rollback {
			w.planner.Abort(db.now, r, 0)
			return
		}
		w.planner.Finish(db.now, r, result)
		for _, r := range rows {
			w.running++
			w.handle(r, token, w.handling())
		}
	})
}

func (w *worker) handle(r *row, token int64, left time.Duration) {
	db := w.db
	w.then(min(left, simLease/3), func() {
		if left > simLease/3 {
			r.leasedUntil = db.clock().Add(simLease)
			w.handle(r, token, left-simLease/3)
			return
		}
		if r.token != token {
			w.t.Fatalf("message %d was taken from a living worker", r.ID)
		}
		w.running--
		db.remove(r)
		if w.Float64() >= w.retries {
			w.handled++
			return
		}
		xid, again := db.begin(), &row{Position: anchor.Position{Due: db.clock().Add(w.upTo(time.Second)), ID: r.ID}}
		w.after(w.latency(), func() { db.end(xid); db.insert(again) })
	})
}

func (w *worker) runSweep() {
	db, began := w.db, w.db.now
	head := w.sweeps.Begin(began)
	var sweep *anchor.Sweep
	if head && w.sweep == allSweeps {
		sweep = w.planner.Anchors[0].HeadSweep()
	} else {
		sweep = w.planner.Anchors[0].Sweep(plan.SweepEvery)
	}
	w.due(w.sweeps.Due())
	w.after(w.latency(), func() {
		clock, inSpan := db.clock(), live(db.scan(sweep.Span, anchor.SweepLimit, func(*row) bool { return true }))
		byID := live(slices.DeleteFunc(slices.Clone(db.rows), func(r *row) bool { return !slices.Contains(sweep.IDs, r.ID) }))
		w.then(w.latency(), func() {
			w.sweeps.Finish(began, 30*time.Millisecond, head)
			for _, lapsed := range w.planner.Anchors[0].FinishSweep(sweep, clock, inSpan, byID).Lapsed {
				if i := db.search(lapsed.Position); i < len(db.rows) && db.rows[i].token == lapsed.Token {
					db.rows[i].token, db.rows[i].freeSince = 0, time.UnixMicro(int64(lapsed.LeasedUntil))
					w.sweeps.Continue(db.now)
				}
			}
		})
	})
}
