package doctor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// errorSample is how many of the newest failed messages have their errors compared.
const errorSample = 5000

// Errors that differ only in ids, ports and the like count as one. Three digits
// stay apart, as they are often a status.
const commonErrors = `
SELECT count(*), (array_agg(s.error ORDER BY s.q_id DESC))[1], max(s.q_id)
FROM (
    SELECT m.q_id, left(split_part(coalesce(m.q_errors -> -1 ->> 'error', ''), E'\n', 1), 300) AS error
    FROM %s AS m WHERE m.q_state = '%s' ORDER BY (m.q_id + 0) DESC LIMIT %d
) AS s
GROUP BY regexp_replace(s.error, '\m(?![0-9]{3}\M)[0-9a-f-]*[0-9][0-9a-f-]*', '#', 'g')
ORDER BY 1 DESC, 3 DESC`

// failures reports the messages that wait for a person.
func (e *exam) failures(ctx context.Context, q *admin.Queue, stats admin.Stats) error {
	for _, state := range []admin.State{admin.Dead, admin.Unknown} {
		count := stats.Counts[state]
		if count.N == 0 && !count.Estimated {
			continue
		}
		kinds, err := read[struct {
			N     int64
			Error string
			ID    int64
		}](ctx, e, fmt.Sprintf(commonErrors, q.Table(), state, errorSample))
		if err != nil {
			return err
		} else if len(kinds) == 0 {
			continue
		}
		var seen int64
		var details []string
		for _, k := range kinds {
			seen += k.N
			details = append(details, fmt.Sprintf("%s like message %d: %s", display.Number(k.N), k.ID, cmp.Or(plaintext.Cut(k.Error, 200), "(no error)")))
		}
		if count.N = max(count.N, seen); seen < errorSample {
			count = admin.Count{N: seen}
		}
		f := Finding{Harms: true, Queue: q, Summary: "it has " + messages(count, string(state)+" "), Details: details}
		if count.N > seen {
			f.Summary += "; of the newest " + display.Number(seen)
		}
		if state == admin.Dead {
			f.Check, f.Cause = Dead, "A dead message has used up its attempts, expired or failed for good, and does not run again by itself."
			f.Fix = fmt.Sprintf("Mend the error's cause, then run `qgen retry %[1]s --state dead`; --error TEXT takes only some. "+
				"`qgen cancel %[1]s --state dead` gives them up.", e.Word(q))
		} else {
			f.Check, f.Cause = Unknown, "An unknown message may or may not have had its effect, and at most once forbids trying again."
			f.Fix = fmt.Sprintf("Find out for each in `qgen list %[1]s --state unknown`. If it had, run `qgen mark-done %[1]s ID`; "+
				"if not, `qgen retry %[1]s ID`.", e.Word(q))
		}
		e.add(f)
	}
	return nil
}
