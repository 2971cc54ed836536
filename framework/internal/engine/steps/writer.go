// Package steps stores the steps and checkpoints of a queue's runs, and wakes the runs whose children have ended.
package steps

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/step"
)

const (
	// One trip takes up to so many writes, and ends once it has so many bytes.
	tripWrites = 2000
	tripBytes  = 4 << 20
	// busyWait spaces out the tries at a run whose row is locked.
	busyWait = 2 * time.Millisecond
)

// ErrLost is for a write that was not stored, or not known to be, before its worker lost the run.
var ErrLost = errors.New("the worker has lost its lease on the run")

// Store is the statements of one shard.
type Store struct {
	Write statement.Func[*statement.Steps, []statement.Miss]
	Save  statement.Func[*statement.Checkpoints, []statement.Miss]
	// Durable comes before the write that lets an at-most-once step begin.
	Durable trip.Step
	Lease   time.Duration
}

// Writer has the writes of many runs share statements. Each waits for its own commit.
type Writer struct {
	loop  *loop.Loop
	store Store
	tasks [2]*loop.Task // one gathers while the other commits

	mu     sync.Mutex
	posted []*write

	waiting, busy []*write
	busyTries     int
	busyUntil     time.Time
	refused       sieve.Sieve[*write]
}

// write is a step or, if that is nil, the run's latest checkpoint.
type write struct {
	run  *ledger.Message
	step *statement.Step
	done chan error
}

// NewWriter returns the writer of a route.
func NewWriter(route *loop.Route, store Store) *Writer {
	w := &Writer{loop: route.Loop(), store: store}
	for i := range w.tasks {
		w.tasks[i] = route.Task(loop.Purpose{Name: "storing steps", Lane: trip.Urgent, Lasting: true})
	}
	return w
}

// Write stores a step of a run that is running or, given none, its latest checkpoint. It is for handlers' goroutines. It
// goes on trying for as long as the run has its lease, also once the handler's context has ended: a result is worth keeping.
func (w *Writer) Write(run *ledger.Message, s *statement.Step) error {
	asked := &write{run, s, make(chan error, 1)}
	w.mu.Lock()
	w.posted = append(w.posted, asked)
	first := len(w.posted) == 1
	w.mu.Unlock()
	if first {
		w.loop.Wake()
	}
	select {
	case err := <-asked.done:
		return err
	case <-w.loop.Lasting.Done():
		return ErrLost
	}
}

// Turn sends the writes that wait.
func (w *Writer) Turn() {
	w.mu.Lock()
	w.waiting, w.posted = append(w.waiting, w.posted...), w.posted[:0]
	w.mu.Unlock()
	if len(w.busy) > 0 && w.loop.Due(w.busyUntil) {
		w.waiting, w.busy = append(w.waiting, w.busy...), nil
	}
	for i, task := range w.tasks {
		switch {
		case i > 0 && w.refused.Len() > 0:
			if task.Ready() {
				w.send(task, w.refused.Next())
			}
		case len(w.waiting) > 0 && task.Ready():
			w.send(task, w.take())
		}
	}
}

func (w *Writer) take() []*write {
	n := 0
	for bytes := 0; n < min(len(w.waiting), tripWrites) && bytes < tripBytes; n++ {
		if s := w.waiting[n].step; s != nil {
			bytes += len(s.Value)
		} else {
			bytes += len(w.waiting[n].run.Progress.Latest.Load().Value)
		}
	}
	taken := w.waiting[:n:n]
	w.waiting = slices.Clone(w.waiting[n:])
	return taken
}

func (w *Writer) send(task *loop.Task, writes []*write) {
	var steps statement.Steps
	var checkpoints statement.Checkpoints
	var all []trip.Step
	taken := len(writes)
	writes = slices.DeleteFunc(writes, func(asked *write) bool {
		switch m := asked.run; {
		case m.Lease.Lost: // statements report by id, so it must not travel beside a later attempt
			asked.done <- ErrLost
			return true
		case m.Lease.Expires.Sub(w.loop.Now()) < w.store.Lease/2: // its renewal is overdue, and passes over a row that a write has locked
			if w.busy = append(w.busy, asked); len(w.busy) == 1 {
				w.busyUntil = w.loop.Now().Add(5 * busyWait)
			}
			return true
		case asked.step != nil:
			if steps.Add(m.ID, m.Lease.Token, asked.step); asked.step.State == step.Begun && all == nil {
				all = []trip.Step{w.store.Durable}
			}
		case !slices.Contains(checkpoints.IDs, m.ID):
			checkpoints.Add(m.ID, m.Lease.Token, m.Progress.Latest.Load())
		}
		return false
	})
	var missed [2][]statement.Miss
	if len(steps.IDs) > 0 {
		all = append(all, trip.Call(w.store.Write, &steps, &missed[0]))
	}
	if len(checkpoints.IDs) > 0 {
		all = append(all, trip.Call(w.store.Save, &checkpoints, &missed[1]))
	}
	if len(writes) < taken {
		w.loop.Again()
	}
	if len(writes) == 0 {
		return
	}
	task.Send(all, func(_ trip.Report, err error) {
		if err == nil {
			w.written(writes, statement.BusyByID(missed[:]...))
			return
		}
		switch w.refused.Failed(writes, err) {
		case sieve.Halved:
			task.After(0)
		case sieve.Refused:
			writes[0].done <- err
		default:
			w.waiting = append(w.waiting, writes...)
		}
	})
}

func (w *Writer) written(writes []*write, misses map[int64]bool) {
	wasBusy := len(w.busy)
	for _, asked := range writes {
		switch busy, miss := misses[asked.run.ID]; {
		case busy:
			w.busy = append(w.busy, asked)
		case miss:
			asked.done <- ErrLost
		default:
			asked.done <- nil
		}
	}
	if w.busyTries++; len(w.busy)-wasBusy < len(writes) {
		w.busyTries = 0
	}
	if wasBusy == 0 {
		w.busyUntil = w.loop.Now().Add(busyWait << min(w.busyTries, 7))
	}
}

// Checkpoints gives the statement for those that some runs have set and that are not stored, to travel in another part's trip.
// It takes them from a random place on, until it has so many bytes.
func (w *Writer) Checkpoints(runs []*ledger.Message, bytes int) loop.Cargo {
	var args statement.Checkpoints
	var owners []*statement.Progress
	for i, from := 0, w.loop.Rand.IntN(len(runs)+1); i < len(runs) && bytes > 0; i++ {
		m := runs[(from+i)%len(runs)]
		if m.Progress == nil || m.Lease.Lost {
			continue
		}
		if latest := m.Progress.Latest.Load(); latest != nil && latest.Number > m.Progress.Saved.Load() {
			args.Add(m.ID, m.Lease.Token, latest)
			owners, bytes = append(owners, m.Progress), bytes-len(latest.Value)
		}
	}
	if len(owners) == 0 {
		return loop.Cargo{}
	}
	var missed []statement.Miss
	return loop.Cargo{Steps: []trip.Step{trip.Call(w.store.Save, &args, &missed)}, Then: func(err error) {
		misses := statement.BusyByID(missed)
		for i, p := range owners {
			if _, miss := misses[args.IDs[i]]; err == nil && !miss {
				p.Saved.Store(args.Numbers[i])
			}
		}
	}}
}
