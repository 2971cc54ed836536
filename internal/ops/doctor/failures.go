package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func errorLines(errors admin.ErrorGroups) (lines []string) {
	for _, g := range errors.Groups {
		lines = append(lines, fmt.Sprintf("%s like message %d: %s", prose.Number(g.Count), g.ID, g.Error))
	}
	return lines
}

// failing reports the messages whose attempts fail.
func (e *exam) failing(_ context.Context, q *admin.Queue, v verdict) error {
	if p, is := v.Find(Failing); is {
		e.add(Finding{Check: Failing, Harms: p.Harms, Queue: q, Summary: "its attempts are failing", Details: errorLines(v.Retrying), Cause: p.Why,
			Fix: fmt.Sprintf("Mend the error's cause; `qgen pause %[1]s` saves the attempts meanwhile. "+
				"`qgen retry %[1]s --state delayed --error TEXT` then ends their wait.", e.Word(q))})
	}
	return nil
}

// failures reports the messages that wait for a person.
func (e *exam) failures(ctx context.Context, q *admin.Queue, v verdict) error {
	for _, state := range []admin.State{admin.Dead, admin.Unknown} {
		count := v.Counts[state]
		if count.N == 0 && !count.Estimated {
			continue
		}
		errors, err := q.ErrorGroups(ctx, admin.Filter{States: []admin.State{state}})
		seen := errors.Count()
		if err != nil {
			return err
		} else if seen == 0 {
			continue
		}
		if count.N = max(count.N, seen); !errors.Partial {
			count = admin.Count{N: seen}
		}
		f := Finding{Harms: true, Queue: q, Summary: "it has " + messages(count, string(state)+" "), Details: errorLines(errors)}
		if count.N > seen {
			f.Summary += "; of the newest " + prose.Number(seen)
		}
		if state == admin.Dead {
			f.Check, f.Cause = Dead, "A dead message has used up its attempts, expired or failed for good, and does not run again by itself."
			f.Fix = fmt.Sprintf("Mend the error's cause, then run `qgen retry %[1]s --state dead`; --error TEXT takes only some. "+
				"`qgen cancel %[1]s --state dead` gives them up.", e.Word(q))
		} else {
			f.Check, f.Cause = Unknown, "An unknown message may or may not have had its effect, and at most once forbids trying again."
			f.Fix = fmt.Sprintf("Find out for each in `qgen list %[1]s --state unknown`. If it had, run `qgen mark-done %[1]s ID`; "+
				"if not, `qgen retry %[1]s ID --state unknown`.", e.Word(q))
			if q.Workflow() {
				f.Fix = strings.Replace(f.Fix, "mark-done "+e.Word(q)+" ID", "settle "+e.Word(q)+" ID STEP", 1)
			}
		}
		e.add(f)
	}
	return nil
}
