package verdict

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

// Unwanted reports whether the mail queue's condition cancels a message.
func Unwanted(n int64) bool { return n%499 == 0 }

// Refused reports whether the database refuses a message's follow-up, and so its outcome.
func Refused(m Name) bool {
	return m.N%211 == 0 && (m.Queue == history.Mail || m.Queue == history.Ledger || m.Queue == history.Quota)
}

func (m *message) first(outcome history.Kind) *run {
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.outcome == outcome }); i >= 0 {
		return m.runs[i]
	}
	return nil
}

// checkFate compares what became of a message with what its producer was told.
func (j *judge) checkFate(m *message) {
	if m.acknowledged {
		j.Acknowledged++
	}
	if len(m.runs) > 0 && (!m.tried || m.rolledBack) {
		j.violate(NotMadeUp, "%s ran", m.Name)
	}
	if len(m.ids) > 1 {
		promise := map[history.Queue]Promise{history.Single: Unique, history.Wire: Unique, history.Fired: Groups}[m.Queue]
		if promise == "" {
			promise = NotMadeUp
		}
		j.violate(promise, "%s has the ids %v", m.Name, m.ids)
	}
	state, succeeded := j.Rows[m.Name], m.first(history.Succeeded) != nil
	var right bool
	switch state {
	case "":
		right = succeeded && !Refused(m.Name) || !m.acknowledged && len(m.runs) == 0
	case "dead":
		right = m.first(history.GaveUp) != nil || succeeded && Refused(m.Name) && m.Queue != history.Mail
	case "unknown":
		if !Refused(m.Name) {
			j.Unknown++
		}
		right = m.Queue.AtMostOnce()
	case "cancelled":
		right = m.Queue == history.Mail && Unwanted(m.N)
	}
	if Refused(m.Name) && succeeded {
		j.Refusals++
	}
	if !right {
		j.violate(NotLost, "%s has the state %q after %d runs", m.Name, state, len(m.runs))
	}
	if m.Queue == history.Mail && Unwanted(m.N) && len(m.runs) > 0 {
		j.violate(NotMadeUp, "%s ran against its condition", m.Name)
	}
	if effects := j.Effects[m.N]; m.Queue == history.Ledger && (effects > 1 || effects > 0 && state != "" || effects == 0 && state == "" && len(m.runs) > 0) {
		j.violate(OneEffect, "%s had %d effects", m.Name, effects)
	}
}

// checkRuns looks at each run of a message beside the one before.
func (j *judge) checkRuns(m *message) {
	for i := 1; i < len(m.runs); i++ {
		before, r := m.runs[i-1], m.runs[i]
		if m.Queue.AtMostOnce() && before.outcome != history.Declined {
			j.violate(AtMostOnce, "%s, and %s", before, r)
		}
		if !r.thawed && before.until.After(r.began) {
			j.violate(OneAtATime, "%s, and %s", before, r)
		}
		if before.outcome == history.Succeeded {
			if j.Repeated++; !j.disturbed(before.began, r.began) {
				j.violate(NoRepeat, "%s, and %s", before, r)
			}
		}
	}
}

// disturbed reports whether a fault, or the time that it takes to get over one, falls between two instants.
func (j *judge) disturbed(from, to time.Time) bool {
	return slices.ContainsFunc(j.Faults, func(f Fault) bool { return !f.Bystander && f.Began.Before(to) && f.Ended.Add(resumeWithin).After(from) })
}
