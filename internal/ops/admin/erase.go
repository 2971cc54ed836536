package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// erasePoll is the longest time between two tries at the messages that are running or locked.
const erasePoll = 250 * time.Millisecond

// Erasure deletes all that has some values, from several queues and from the schedules and groups that would enqueue to them.
type Erasure struct {
	// Unsearched are the queues that have one of the columns, and are left out. None may be Unclear when it runs.
	Unsearched []Unsearched

	db       txn.DB
	subjects []*subject
}

// Traces counts what an erasure has found or deleted of one queue.
type Traces struct {
	Queue                       *Queue
	Messages, Schedules, Groups int64
}

// Any reports whether there is something.
func (t Traces) Any() bool { return t.Messages+t.Schedules+t.Groups > 0 }

// NewErasure prepares to erase what meets all of some conditions, each an equality, in those of the queues that have their columns.
// Its errors never repeat a value.
func NewErasure(ctx context.Context, db txn.DB, queues []*Queue, where []Condition) (*Erasure, error) {
	if err := checkErasure(queues, where); err != nil {
		return nil, err
	}
	if db.InTransaction() {
		return nil, refuse("an erasure commits as it goes, so that running handlers stop; use a client that is in no transaction")
	}
	e := &Erasure{db: db}
	for _, q := range queues {
		switch s, unsearched, err := newSubject(ctx, q, where); {
		case err != nil:
			return nil, sqlstate.Conceal(err)
		case s != nil:
			e.subjects = append(e.subjects, s)
		case unsearched != nil:
			e.Unsearched = append(e.Unsearched, *unsearched)
		}
	}
	if len(e.subjects) == 0 && e.unclear() == nil {
		return nil, refuse("no queue can have such a message, as %s %s; correct the value", e.Unsearched[0].Queue.Table(), e.Unsearched[0].Reason)
	}
	return e, nil
}

func checkErasure(queues []*Queue, where []Condition) error {
	if len(where) == 0 {
		return refuse("an erasure needs the value of at least one column")
	}
	var known []string
	for _, q := range queues {
		for _, c := range slices.Concat(q.Columns, q.Result) {
			known = append(known, strings.TrimPrefix(c.Name, resultPrefix))
		}
	}
	slices.Sort(known)
	for i, c := range where {
		switch {
		case !slices.Contains(known, c.Column):
			return refuse("no queue has a column %q; the columns are: %s", c.Column, strings.Join(slices.Compact(known), ", "))
		case c.Value == "":
			return refuse("the value for %s is empty, as an unset variable would leave it; give one", sqltext.Name(c.Column))
		case slices.ContainsFunc(where[:i], func(o Condition) bool { return o.Column == c.Column }):
			return refuse("%s is named twice, and a message must have every value; erase one value at a time", sqltext.Name(c.Column))
		}
	}
	return nil
}

// unclear refuses to guess: to match fewer columns could delete others' messages, and to pass the queue over could leave some.
func (e *Erasure) unclear() error {
	var reasons []string
	for _, u := range e.Unsearched {
		if u.Unclear {
			reasons = append(reasons, u.Queue.Table()+" "+u.Reason)
		}
	}
	if reasons == nil {
		return nil
	}
	return refuse("nothing was erased, as %s; leave such queues out by name", strings.Join(reasons, "; "))
}

// trace is one thing that a look has found.
type trace struct {
	Subject, Part int
	Keeper        string // the table of a stored message, or empty
	ID            int64
	Leased        bool
}

// look finds all that matches. It reads the queues without shards and the stored messages in one statement,
// and so at one instant, as a follow-up or a firing could otherwise pass from a place not yet read to one that has been.
func (e *Erasure) look(ctx context.Context) ([]trace, error) {
	messages := func(subject, part int, p *params) string {
		s := e.subjects[subject]
		return fmt.Sprintf("SELECT json_build_object('subject', %d, 'part', %d, 'id', m.q_id, 'leased', m.q_token IS NOT NULL)::text FROM %s AS m WHERE %s",
			subject, part, s.queue.Table(), and(s.queue.Parts()[part].pin, s.matches(p)))
	}
	var together []string
	var p params
	for i, s := range e.subjects {
		for _, k := range []keeper{scheduleKeeper, groupKeeper} {
			together = append(together, fmt.Sprintf("SELECT json_build_object('subject', %d, 'keeper', '%s')::text %s", i, k.table, s.kept(k, &p)))
		}
		if !s.queue.Has("shards") {
			together = append(together, messages(i, 0, &p))
		}
	}
	found, err := query[trace](ctx, e.db, strings.Join(together, "\nUNION ALL "), p)
	for i, s := range e.subjects {
		for part := 0; err == nil && part < len(s.queue.Shards()); part++ {
			var p params
			var more []trace
			sql := messages(i, part, &p)
			more, err = query[trace](ctx, e.db, sql, p)
			found = append(found, more...)
		}
	}
	return found, err
}

func (e *Erasure) noTraces() []Traces {
	traces := make([]Traces, len(e.subjects))
	for i, s := range e.subjects {
		traces[i].Queue = s.queue
	}
	return traces
}

// Count says what there is to erase in each queue that is searched.
func (e *Erasure) Count(ctx context.Context) ([]Traces, error) {
	if err := e.unclear(); err != nil {
		return nil, err
	}
	found, err := e.look(ctx)
	traces := e.noTraces()
	for _, t := range found {
		switch of := &traces[t.Subject]; t.Keeper {
		case scheduleKeeper.table:
			of.Schedules++
		case groupKeeper.table:
			of.Groups++
		default:
			of.Messages++
		}
	}
	return traces, sqlstate.Conceal(err)
}

// Run erases until a look finds nothing, or ctx ends, and returns what it has deleted in either case.
// It calls waiting, if that is not nil, whenever it pauses for some messages that are running or locked.
func (e *Erasure) Run(ctx context.Context, waiting func(messages int)) ([]Traces, error) {
	erased := e.noTraces()
	if err := e.unclear(); err != nil {
		return erased, err
	}
	// Shards are read one after another, so a message could slip past one look at them.
	needed := 1
	if slices.ContainsFunc(e.subjects, func(s *subject) bool { return s.queue.Has("shards") }) {
		needed = 2
	}
	for clean := 0; clean < needed; {
		began := time.Now()
		found, err := e.look(ctx)
		if clean++; err == nil && len(found) > 0 {
			// While it waits, looks take at most a tenth of the time.
			clean, err = 0, e.erase(ctx, found, erased, max(time.Second, 10*time.Since(began)), waiting)
		}
		if err != nil {
			return erased, sqlstate.Conceal(err)
		}
	}
	return erased, nil
}

// erase deletes what a look has found, and waits for the messages that are not ready for that, but not for longer than the patience.
func (e *Erasure) erase(ctx context.Context, found []trace, erased []Traces, patience time.Duration, waiting func(int)) error {
	// A group completes once its members are gone, so stored messages go first.
	if err := e.eraseKept(ctx, found, erased); err != nil {
		return err
	}
	pending := inBatches(found)
	for began, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, erasePoll) {
		left := 0
		for i := range pending {
			b := &pending[i]
			deleted, rest, err := eraseBatch(ctx, e.subjects[b.subject], b.part, b.ids)
			if err != nil {
				return err
			}
			erased[b.subject].Messages += deleted
			b.ids, left = rest, left+len(rest)
		}
		if left == 0 || time.Since(began) > patience {
			return nil
		}
		if waiting != nil {
			waiting(left)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// eraseKept writes only to the tables where something was found, for which a role with older grants lacks the privilege.
func (e *Erasure) eraseKept(ctx context.Context, found []trace, erased []Traces) error {
	for i, s := range e.subjects {
		for k, count := range map[keeper]*int64{scheduleKeeper: &erased[i].Schedules, groupKeeper: &erased[i].Groups} {
			if !slices.Contains(found, trace{Subject: i, Keeper: k.table}) {
				continue
			}
			var p params
			sql := "DELETE " + s.kept(k, &p) + " RETURNING 'true'::text"
			rows, err := query[bool](ctx, e.db, sql, p)
			if err != nil {
				return err
			}
			*count += int64(len(rows))
		}
	}
	return nil
}
