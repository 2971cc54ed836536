// Package verdict judges a fault run by its history. It knows nothing of how the runtime works.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

// Lease is that of every queue of the project.
const Lease = 3 * time.Second

// Promise is something that a run can break.
type Promise string

// The promises.
const (
	NotLost    Promise = "every acknowledged message reaches a final state"
	NotMadeUp  Promise = "nothing runs that was not enqueued"
	NoRepeat   Promise = "a success is repeated only after a fault"
	AtMostOnce Promise = "nothing at-most-once starts twice"
	OneEffect  Promise = "a transactional effect happens once"
	OneAtATime Promise = "a message runs in one place at a time"
	Limits     Promise = "limits hold"
	Order      Promise = "order holds"
	Unique     Promise = "a unique key has one message"
	Groups     Promise = "each group fires once, after its members"
	FollowUps  Promise = "a message that ends has one follow-up"
	Schedules  Promise = "each instant of a schedule fires once"
	StepsStay  Promise = "a stored step or checkpoint stays"
	Signals    Promise = "no signal is lost"
	Parents    Promise = "no run is left waiting"
	Resumes    Promise = "work resumes unaided"
	Flat       Promise = "memory, connections and tables stay flat"
)

// Violation is a broken promise.
type Violation struct {
	Promise Promise
	Detail  string
}

// Fault is one that was injected.
type Fault struct {
	Name         string
	Began, Ended time.Time
	// Process is the worker that it killed or froze, or zero.
	Process int32
	Killed  bool
	Alive   []int32 // the workers after it
	// Bystander is set if it cannot keep a worker from storing an outcome, and so excuses no repeat.
	Bystander bool
}

// Name identifies a message.
type Name struct {
	Queue history.Queue
	N     int64
}

func (n Name) String() string { return fmt.Sprintf("%s %d", n.Queue, n.N) }

// Evidence is all that a run leaves.
type Evidence struct {
	Events  []history.Event
	Faults  []Fault
	Rows    map[Name]string // the q_state of each row that is not done at the end
	Effects map[int64]int   // how often each transactional message's write was committed
	// Runs has what each run that is not done waits for, or else its q_state. Bookings counts the commits of each one's transactional step.
	Runs     map[int64]string
	Bookings map[int64]int
}

// Verdict is what the evidence shows.
type Verdict struct {
	Violations             []Violation
	Acknowledged, Repeated int
	Unknown                int
	Runs                   int // that were sent their signal
	Errands                int // that were checked
	Refusals               int // successes that the database would not store
	// The longest times until work resumed, after a fault's end and after a worker's death.
	Resumed, Recovered time.Duration
}

// Broke reports whether a promise was broken.
func (v *Verdict) Broke(p Promise) bool {
	return slices.ContainsFunc(v.Violations, func(v Violation) bool { return v.Promise == p })
}

func (v *Verdict) violate(p Promise, format string, args ...any) {
	v.Violations = append(v.Violations, Violation{p, fmt.Sprintf(format, args...)})
}

// message is the history of one message.
type message struct {
	Name
	key                             int32
	tried, acknowledged, rolledBack bool
	ids                             []int64
	runs                            []*run // by their start
}

// run is one call of a handler.
type run struct {
	*message
	process      int32
	began, ended time.Time    // ended is zero if its process died
	outcome      history.Kind // and so is this
	// until is when it stopped counting against limits: its end, or when its process was killed or frozen.
	until time.Time
	// thawed marks one that was being launched as its process froze, and so began late.
	thawed bool
}

func (r *run) String() string {
	return fmt.Sprintf("%s in process %d at %s", r.Name, r.process, r.began.Format("15:04:05.000"))
}

type judge struct {
	Verdict
	Evidence
	steps    []history.Event // by time
	errands  []history.Event // by time
	messages map[Name]*message
	runs     [history.Queues][]*run // by their start
}

// Judge checks every promise but Flat. It sorts the events by time.
func Judge(e Evidence) Verdict {
	j := &judge{Evidence: e, messages: map[Name]*message{}}
	j.gather()
	for _, m := range j.messages {
		j.checkFate(m)
		j.checkRuns(m)
	}
	j.checkLimits()
	j.checkOrder(history.Serial)
	j.checkOrder(history.Turn)
	j.checkOrder(history.Account)
	j.checkGroups()
	j.checkSagas()
	j.checkErrands()
	j.checkResumption()
	slices.SortFunc(j.Violations, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Promise, b.Promise), cmp.Compare(a.Detail, b.Detail))
	})
	return j.Verdict
}

func (j *judge) gather() {
	slices.SortStableFunc(j.Events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) })
	open := map[[2]int32]*run{}
	for _, e := range j.Events {
		if e.Queue == history.Saga {
			j.steps = append(j.steps, e)
		} else if e.Queue > history.Saga {
			j.errands = append(j.errands, e)
		}
		if e.Queue >= history.Saga {
			continue
		}
		name := Name{e.Queue, e.N}
		m := j.messages[name]
		if m == nil {
			m = &message{Name: name, key: e.Key}
			j.messages[name] = m
		}
		if e.ID != 0 && !slices.Contains(m.ids, e.ID) {
			m.ids = append(m.ids, e.ID)
		}
		switch id := [2]int32{e.Process, e.Run}; e.Kind {
		case history.Tried:
			m.tried = true
		case history.Acknowledged:
			m.acknowledged = true
		case history.RolledBack:
			m.rolledBack = true
		case history.Started:
			open[id] = &run{message: m, process: e.Process, began: e.Time()}
			m.runs, j.runs[e.Queue] = append(m.runs, open[id]), append(j.runs[e.Queue], open[id])
		default:
			open[id].ended, open[id].outcome = e.Time(), e.Kind
			delete(open, id)
		}
	}
	struck := map[int32][]Fault{}
	for _, f := range j.Faults {
		struck[f.Process] = append(struck[f.Process], f)
	}
	for _, r := range slices.Concat(j.runs[:]...) {
		r.bound(struck[r.process])
	}
}

// thaw is how long after a freeze a start may still be from before it.
const thaw = 100 * time.Millisecond

func (r *run) bound(faults []Fault) {
	r.until = r.ended
	for _, f := range faults {
		switch {
		case !f.Killed && r.began.After(f.Began) && r.began.Before(f.Ended.Add(thaw)):
			r.thawed, r.until = true, r.began
		case r.began.Before(f.Ended) && (r.until.IsZero() || r.until.After(f.Began)):
			r.until = f.Began
		}
	}
}
