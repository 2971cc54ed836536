package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// ErrorSample is how many messages of a state have their errors compared.
const ErrorSample = 5000

const (
	lastError = "m.q_errors -> -1 ->> 'error'"
	// hasFailed leaves out a message that waits for its first attempt, or that an operator has given a fresh start.
	hasFailed = "(m.q_state::text <> 'queued' OR m.q_errors IS NOT NULL AND m.q_attempt > (m.q_token IS NOT NULL)::int)"
	firstLine = "split_part(" + lastError + ", chr(10), 1)"
	// gist is the first line of the last error. Of a long one it keeps the end too, where the root cause is.
	gist = "CASE WHEN length(" + firstLine + ") > 400 THEN left(" + firstLine + ", 150) || ' ... ' || right(" + firstLine + ", 245)" +
		" ELSE coalesce(nullif(" + firstLine + ", ''), '(no error)') END"
)

// patternOf is the SQL for an error without the ids, ports and addresses in which errors of
// one kind differ. Three digits stay, as they are often a status.
func patternOf(text string) string {
	return "regexp_replace(" + text + `, E'[[:alnum:]._+-]+@[[:alnum:].-]+|\\m(?![0-9]{3}\\M)[0-9a-f-]*[0-9][0-9a-f-]*', '#', 'g')`
}

// ErrorGroup is the messages of one state whose last errors are alike.
type ErrorGroup struct {
	State   State
	Pattern string `json:"pattern"`
	Count   int64  `json:"count"`
	// ID is its newest message, and Error the first line of that one's error.
	ID    int64  `json:"id"`
	Error string `json:"error"`
}

// ErrorGroups is some groups, the largest first.
type ErrorGroups struct {
	Groups []ErrorGroup
	// Partial says that a state has more messages than were looked at.
	Partial bool
}

// Count is the number of messages in the groups.
func (g ErrorGroups) Count() (n int64) {
	for _, group := range g.Groups {
		n += group.Count
	}
	return n
}

// ErrorGroups groups the messages that match by their last errors. In each of the filter's states
// it looks at the newest that have finished, or at those that are due first.
func (q *Queue) ErrorGroups(ctx context.Context, f Filter) (found ErrorGroups, err error) {
	s := newSearcher(q)
	if err := s.check(ctx, f); err != nil {
		return found, err
	}
	type key struct {
		state   State
		pattern string
	}
	places := map[key]int{}
	for _, state := range f.States {
		for _, part := range s.parts {
			some, err := s.errorGroups(ctx, f, state, part)
			if err != nil {
				return found, err
			}
			found.Partial = found.Partial || some.Partial
			for _, g := range some.Groups {
				g.State = state
				if at, known := places[key{state, g.Pattern}]; known {
					found.Groups[at].Count += g.Count
				} else {
					places[key{state, g.Pattern}], found.Groups = len(found.Groups), append(found.Groups, g)
				}
			}
		}
	}
	slices.SortFunc(found.Groups, func(a, b ErrorGroup) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.ID, a.ID)) })
	return found, nil
}

func (s *searcher) errorGroups(ctx context.Context, f Filter, state State, part Part) (ErrorGroups, error) {
	var p params
	match, err := s.matcher.matches(f, &p)
	if err != nil {
		return ErrorGroups{}, err
	}
	w := s.layout.walk(state)
	order := w.order()
	if state.finished() {
		order = strings.ReplaceAll(order, ", ", " DESC, ") + " DESC"
	}
	// Equal errors are counted first, as a pattern is dear to work out.
	rows, err := read[ErrorGroups](ctx, s.reader, 0, fmt.Sprintf(`
SELECT json_build_object('partial', coalesce(sum(g.count), 0) >= %[1]d, 'groups', json_agg(g) FILTER (WHERE g.pattern IS NOT NULL))::text
FROM (
    SELECT %[2]s AS pattern, sum(e.n) AS count, max(e.id) AS id, (array_agg(e.error ORDER BY e.id DESC))[1] AS error
    FROM (
        SELECT CASE WHEN %[3]s THEN %[4]s END AS error, count(*) AS n, max(m.q_id) AS id
        FROM (SELECT m.* FROM %[5]s AS m WHERE %[6]s ORDER BY %[7]s LIMIT %[1]d) AS m GROUP BY 1
    ) AS e GROUP BY 1
) AS g`, ErrorSample/len(s.parts), patternOf("e.error"), and(hasFailed, s.layout.in(state), match), gist, part.Shown, w.where, order), p)
	if err != nil {
		return ErrorGroups{}, err
	}
	return rows[0], nil
}
