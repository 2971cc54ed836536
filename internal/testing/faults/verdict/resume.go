package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

const (
	resumeWithin = 5 * time.Second
	// RecoverWithin is how soon a dead worker's messages run elsewhere.
	RecoverWithin = Lease + 2*time.Second
)

// Resumption follows the starts after a fault, until every queue and every worker has had one.
type Resumption struct {
	after   time.Time
	waiting map[string]bool
}

// NewResumption begins at a fault's end.
func NewResumption(f Fault) Resumption {
	r := Resumption{f.Ended, map[string]bool{}}
	for q := range history.Queues {
		r.waiting[q.String()] = true
	}
	for _, p := range f.Alive {
		r.waiting[processName(p)] = true
	}
	return r
}

func processName(p int32) string { return fmt.Sprint("process ", p) }

// See takes in an event, and reports whether all work has now resumed.
func (r Resumption) See(e history.Event) bool {
	if len(r.waiting) > 0 && e.Kind == history.Started && e.Queue < history.Queues && e.Time().After(r.after) {
		delete(r.waiting, e.Queue.String())
		delete(r.waiting, processName(e.Process))
	}
	return len(r.waiting) == 0
}

// checkResumption counts on the producers, which keep every queue supplied.
func (j *judge) checkResumption() {
	cutShort := j.cutShort()
	for i, f := range j.Faults {
		resumption, took := NewResumption(f), time.Duration(-1)
		after, _ := slices.BinarySearchFunc(j.Events, f.Ended.UnixNano(), func(e history.Event, at int64) int { return cmp.Compare(e.At, at) })
		for _, e := range j.Events[after:] {
			if resumption.See(e) {
				took = e.Time().Sub(f.Ended)
				break
			}
			if e.Time().Sub(f.Ended) > resumeWithin {
				break
			}
		}
		if j.Resumed = max(j.Resumed, took); took < 0 || took > resumeWithin {
			j.violate(Resumes, "%s after fault %d, %s, ended at %s, these had started nothing: %v", resumeWithin, i+1, f.Name, f.Ended.Format("15:04:05.000"), resumption.waiting)
		}
		if f.Killed {
			j.checkRecovery(i+1, f, cutShort[f.Process])
		}
	}
}

// cutShort has, by process, the runs that a worker's death cut short. It leaves out
// those that wait for a limit or a turn as well, and a message that had already
// lost a lease: such suspects run one at a time.
func (j *judge) cutShort() map[int32][]*run {
	runs := map[int32][]*run{}
	for _, r := range slices.Concat(j.runs[history.Plain], j.runs[history.Serial], j.runs[history.Single], j.runs[history.Member]) {
		if r.ended.IsZero() && r == r.runs[0] {
			runs[r.process] = append(runs[r.process], r)
		}
	}
	return runs
}

func (j *judge) checkRecovery(number int, f Fault, cutShort []*run) {
	for _, r := range cutShort {
		if len(r.runs) == 1 {
			j.violate(Resumes, "%s was cut short by fault %d, and never ran again", r, number)
			continue
		}
		took := r.runs[1].began.Sub(f.Began)
		if j.Recovered = max(j.Recovered, took); took > RecoverWithin {
			j.violate(Resumes, "%s was cut short by fault %d, and ran again only after %s", r, number, took)
		}
	}
}

// Gauge is something that must not grow with the length of a run.
type Gauge struct {
	Name    string
	Samples []float64 // evenly spaced
	Parts   []Gauge   // of which it is the sum, if any
}

// Quarter is the median of one quarter of the samples, numbered from 1.
func (g Gauge) Quarter(q int) float64 {
	n := len(g.Samples)
	part := slices.Sorted(slices.Values(g.Samples[(q-1)*n/4 : q*n/4]))
	if len(part) == 0 {
		return 0
	}
	return part[len(part)/2]
}

// CheckFlat compares the last quarter of a run with the second; the first is for warming up.
func (v *Verdict) CheckFlat(g Gauge) {
	if g.Quarter(2) == 0 || g.Quarter(4) > 1.3*g.Quarter(2) {
		v.violate(Flat, "%s went from %.1f to %.1f", g.Name, g.Quarter(2), g.Quarter(4))
	}
}
