package verdict

import (
	"slices"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

// AwaitsSignal is what [Evidence] has for a run that waits for its signal.
const AwaitsSignal = "go"

func (j *judge) checkSagas() {
	type step struct {
		run  int64
		name int32
	}
	starts, stored := map[step]int{}, map[step]bool{}
	for _, e := range j.steps {
		s := step{e.N, e.Key}
		if e.Kind == history.Acknowledged {
			stored[s] = true
			continue
		}
		if starts[s]++; s.name == history.Pay && starts[s] > 1 {
			j.violate(AtMostOnce, "the at-most-once step of run %d began again in process %d", e.N, e.Process)
		}
		if stored[s] && !j.thawing(e) {
			j.violate(StepsStay, "step %d of run %d ran in process %d after it had returned its result", s.name, e.N, e.Process)
		}
	}
	for s := range stored {
		switch left := j.Evidence.Runs[s.run]; {
		case s.name == history.Book && j.Bookings[s.run] == 0:
			j.violate(OneEffect, "the transactional step of run %d returned, and had no effect", s.run)
		case s.name != history.Signal:
		case left == AwaitsSignal:
			j.violate(Signals, "run %d still waits for the signal that it was sent", s.run)
		case left == "" && !stored[step{s.run, history.Pay}]:
			j.violate(NotLost, "run %d is gone, and never finished its last step", s.run)
		default:
			j.Verdict.Runs++
		}
	}
	for run, n := range j.Bookings {
		if n > 1 {
			j.violate(OneEffect, "the transactional step of run %d had %d effects", run, n)
		}
	}
	for run, left := range j.Evidence.Runs {
		if left != AwaitsSignal && left != "unknown" {
			j.violate(Parents, "run %d is left at %q", run, left)
		}
	}
}

// thawing reports whether an event may be from before its process was frozen.
func (j *judge) thawing(e history.Event) bool {
	return slices.ContainsFunc(j.Faults, func(f Fault) bool {
		return f.Process == e.Process && !f.Killed && e.Time().After(f.Began) && e.Time().Before(f.Ended.Add(thaw))
	})
}
