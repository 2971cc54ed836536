package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/stage"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// mostKeyed bounds the keys that are looked at, and the messages counted behind each.
const mostKeyed = 1000

// stuckHeads finds the first messages of keys that are not about to run: those
// that failed and still hold their key, and those not yet due with others parked
// behind them.
const stuckHeads = `
WITH RECURSIVE parked AS (
    SELECT (SELECT min(m.q_key) FROM %[1]s AS m WHERE {behind}) AS q_key
    UNION ALL
    SELECT (SELECT min(m.q_key) FROM %[1]s AS m WHERE {behind} AND m.q_key > parked.q_key) FROM parked WHERE parked.q_key IS NOT NULL
), heads AS (
    (SELECT m.q_id, m.q_key FROM %[1]s AS m WHERE m.q_state IN ('dead', 'unknown') AND m.q_stage + 0 = ` + stage.Admitted + ` LIMIT %[2]d)
    UNION ALL
    SELECT h.q_id, h.q_key FROM (SELECT q_key FROM parked LIMIT %[2]d) AS k
    JOIN %[1]s AS h ON h.q_id = coalesce(
        (SELECT m.q_id FROM %[1]s AS m WHERE {admitted} AND m.q_key = k.q_key LIMIT 1),
        least((SELECT min(m.q_id + 0) FROM %[1]s AS m WHERE {new} AND m.q_key = k.q_key),
              (SELECT min(m.q_id + 0) FROM %[1]s AS m WHERE {behind} AND m.q_key = k.q_key)))
    WHERE h.q_state::text = 'queued' AND h.q_token IS NULL AND h.q_due_at > now() + interval '10 seconds'
)
SELECT heads.q_id, w.n, m.q_state::text <> 'queued'
FROM heads JOIN %[1]s AS m ON m.q_id = heads.q_id, LATERAL (
    SELECT count(*) AS n FROM (
        SELECT FROM %[1]s AS m WHERE {waiting} AND m.q_key = heads.q_key AND m.q_id + 0 <> heads.q_id LIMIT %[2]d) AS behind) AS w`

// stages spells the conditions on a row's stage as the queue's indexes have them.
func stages(q *admin.Queue) *strings.Replacer {
	if q.Draws() {
		return strings.NewReplacer("{admitted}", row.Admitted, "{new}", row.InLine, "{behind}", row.InLine, "{waiting}", row.InLine)
	}
	const is = "m.q_stage = "
	return strings.NewReplacer("{admitted}", is+stage.Admitted, "{new}", is+stage.New, "{behind}", is+stage.Parked, "{waiting}", "m.q_stage IN ("+stage.New+", "+stage.Parked+")")
}

type head struct {
	ID     int64
	Behind int64
	Failed bool
}

// keys reports the keys of an ordered queue whose first message holds up the others.
func (e *exam) keys(ctx context.Context, q *admin.Queue, _ verdict) (err error) {
	if !q.Has("ordered") {
		return nil
	}
	var heads []head
	for _, part := range q.Parts() {
		found, err := read[head](ctx, e, fmt.Sprintf(stages(q).Replace(stuckHeads), part.Shown, mostKeyed))
		if err != nil {
			return err
		}
		heads = append(heads, slices.DeleteFunc(found, func(h head) bool { return !h.Failed && h.Behind == 0 })...)
	}
	slices.SortFunc(heads, func(a, b head) int { return cmp.Or(cmp.Compare(b.Behind, a.Behind), cmp.Compare(a.ID, b.ID)) })
	for _, failed := range []bool{true, false} {
		some := slices.DeleteFunc(slices.Clone(heads), func(h head) bool { return h.Failed != failed })
		if len(some) == 0 {
			continue
		}
		f := Finding{Check: BlockedKey, Harms: failed, Queue: q}
		if f.Details, err = e.describeHeads(ctx, q, some[:min(len(some), mostDetails)]); err != nil {
			return err
		}
		keys, target := atLeast(int64(len(some)), "key"), fmt.Sprintf("%s %d", e.Word(q), some[0].ID)
		if failed {
			f.Summary = "a failed message blocks " + keys
			f.Cause = "The queue is ordered, so a dead or unknown message stops all later ones of its key."
			f.Fix = fmt.Sprintf("Settle each head, as with `qgen retry %[1]s` to run it again or `qgen cancel %[1]s` to go on without it.", target)
			if q.Options["delivery"] == "at_most_once" {
				f.Fix += " For an unknown one that had its effect, use `qgen mark-done`."
			}
		} else {
			f.Summary = "a message that is not due holds up " + keys
			f.Cause = "The queue is ordered, so a message that is delayed, or waits for a retry, keeps its place."
			f.Fix = fmt.Sprintf("Wait, or run a head now, as with `qgen retry %[1]s`; `qgen cancel %[1]s` goes on without it.", target)
		}
		e.add(f)
	}
	return nil
}

func (e *exam) describeHeads(ctx context.Context, q *admin.Queue, heads []head) (lines []string, err error) {
	for _, h := range heads {
		found, err := q.List(ctx, admin.Filter{IDs: []int64{h.ID}}, admin.Page{Limit: 1, View: admin.View{Preview: 100}})
		if err != nil {
			return nil, err
		}
		for _, m := range found.Messages {
			state := string(m.State)
			if !h.Failed {
				state = "due " + prose.Relative(m.DueAt, e.fleet.Now)
			}
			line := fmt.Sprintf("%s: message %d is %s, with %s behind it", keyOf(q, m), m.ID, state, atLeast(h.Behind, "message"))
			for _, failure := range m.Errors {
				first, _, _ := strings.Cut(failure.Error, "\n")
				line += fmt.Sprintf("; its error: %.200s", first)
			}
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func keyOf(q *admin.Queue, m admin.Message) string {
	var parts []string
	for _, c := range q.Among(q.Options["key"]) {
		value := "NULL"
		if text := m.Values[slices.IndexFunc(q.Columns, func(o admin.Column) bool { return o.Name == c.Name })]; text != nil {
			value = *text
		}
		parts = append(parts, c.Name+"="+value)
	}
	return strings.Join(parts, ", ")
}

func atLeast(n int64, noun string) string {
	if n >= mostKeyed {
		return "at least " + prose.Many(n, noun)
	}
	return prose.Many(n, noun)
}
