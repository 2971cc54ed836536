package verdict

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

// timely leaves out the runs that a freeze made late. No queue can keep a frozen process from going on.
func timely(runs []*run) []*run {
	return slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.thawed })
}

func byKey(runs []*run) map[int32][]*run {
	keys := map[int32][]*run{}
	for _, r := range runs {
		keys[r.key] = append(keys[r.key], r)
	}
	return keys
}

// checkLimits has the numbers of the project's declarations.
func (j *judge) checkLimits() {
	j.checkAtOnce(Limits, timely(j.runs[history.Shared]), 6)
	for _, runs := range byKey(timely(j.runs[history.Shared])) {
		j.checkAtOnce(Limits, runs, 2)
	}
	j.checkRate(timely(j.runs[history.Mail]), 200)
	for _, runs := range byKey(timely(j.runs[history.Quota])) {
		j.checkRate(runs, 40)
	}
	sharing := timely(slices.Concat(j.runs[history.Tenant], j.runs[history.Turn]))
	slices.SortStableFunc(sharing, func(a, b *run) int { return a.began.Compare(b.began) })
	j.checkAtOnce(Limits, sharing, 8)
	j.checkRate(sharing, 150)
}

func (j *judge) checkAtOnce(p Promise, runs []*run, limit int) {
	var running []*run
	for _, r := range runs {
		running = slices.DeleteFunc(running, func(other *run) bool { return !other.until.After(r.began) })
		if len(running) >= limit {
			j.violate(p, "%s began beside %v", r, running)
		}
		running = append(running, r)
	}
}

// checkRate allows, in any two seconds, for starts that a busy machine has made a tenth of a second late.
func (j *judge) checkRate(runs []*run, perSecond int) {
	const window = 2 * time.Second
	most := 2*perSecond + perSecond/10 + 1
	for i := most; i < len(runs); i++ {
		if runs[i].began.Sub(runs[i-most].began) < window {
			j.violate(Limits, "%s was start %d within %s, at %d a second", runs[i], most+1, window, perSecond)
			i += most
		}
	}
}

// checkOrder leaves out messages whose enqueue was in doubt, as those can commit after later ones.
func (j *judge) checkOrder(queue history.Queue) {
	for _, runs := range byKey(timely(j.runs[queue])) {
		j.checkAtOnce(Order, runs, 1)
		var last *run
		for _, r := range runs {
			if !r.acknowledged {
				continue
			}
			if last != nil && (r.N < last.N || r.N > last.N && last.outcome != history.Succeeded && !last.succeededBefore(r.began)) {
				j.violate(Order, "%s came after %s", r, last)
			}
			last = r
		}
	}
}

func (m *message) succeededBefore(t time.Time) bool {
	return slices.ContainsFunc(m.runs, func(r *run) bool { return r.outcome == history.Succeeded && !r.ended.After(t) })
}

// checkGroups relies on a member's key being the number of its group's completion.
func (j *judge) checkGroups() {
	for _, m := range j.messages {
		if m.Queue != history.Member || len(m.runs) == 0 {
			continue
		}
		switch fired := j.messages[Name{history.Fired, int64(m.key)}]; {
		case fired == nil || len(fired.runs) == 0:
			j.violate(Groups, "the group of %s never fired", m.Name)
		case !m.succeededBefore(fired.runs[0].began):
			j.violate(Groups, "%s began before its %s had succeeded", fired.runs[0], m.Name)
		}
	}
}
