package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/store/step"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// shownChildren is how many children a timeline names for each spawn.
const shownChildren = 10

// Step is a step, a signal, a queue of children or a checkpoint, as it is declared.
type Step struct {
	Name   string    `json:"name"`
	Kind   step.Kind `json:"kind"`
	Fields []Column  `json:"fields"`
}

// Workflow reports whether the queue has steps, signals or children.
func (q *Queue) Workflow() bool { return q.Has("steps") || q.Has("signals") || q.Has("children") }

func (q *Queue) tables() step.Tables { return step.TablesOf(q.Namespace, q.Name) }

// Timeline is how far a message has come.
type Timeline struct {
	Checkpoint step.Value `json:"checkpoint"` // nil if it has none
	Events     []Event    `json:"steps"`      // in the order in which they began
}

// Event is a step of a run, or a signal that it was sent.
type Event struct {
	Name    string     `json:"name"`
	Key     string     `json:"key"`
	Kind    step.Kind  `json:"kind"`
	State   step.State `json:"state"`
	Value   step.Value `json:"value"`
	BeganAt time.Time  `json:"began_at"`
	EndedAt *time.Time `json:"ended_at"`
	Until   *time.Time `json:"until"`
	// Awaited is set if the run is suspended for it, and Read if it is a signal that a wait has taken.
	Awaited  bool   `json:"awaited"`
	Read     bool   `json:"read"`
	Children *Brood `json:"children"`
}

// Brood is the children of one spawn. One that has not ended is "going".
type Brood struct {
	Counts map[string]int64 `json:"counts"`
	First  []Child          `json:"first"` // those that are not done come first
}

// Child is one of a run's.
type Child struct {
	ID    int64  `json:"id"`
	State string `json:"state"`
}

// A timer has no row for its end, so it is done once its time has come.
const eventsSQL = `SELECT json_build_object('name', s.q_name, 'key', s.q_key, 'state', s.q_state, 'value', s.q_value, 'began_at', s.q_began_at,
    'ended_at', s.q_ended_at, 'until', s.q_until, 'awaited', m.q_awaits = s.q_name AND m.q_state = 'queued' AND s.q_nth = 0,
    'read', (s.q_name, s.q_nth) IN (SELECT w.q_name, w.q_took FROM {steps} AS w WHERE w.q_run = %[1]s AND w.q_took IS NOT NULL), 'now', statement_timestamp())::text
FROM {runs} AS m JOIN {steps} AS s ON s.q_run = m.q_id WHERE m.q_id = %[1]s AND s.q_state <> 'unsent' ORDER BY s.q_began_at, s.q_order, s.q_nth`

const broodsSQL = `SELECT json_build_object('name', c.q_name, 'key', c.q_key, 'state', coalesce(c.q_state, 'going'), 'count', count(*),
    'ids', (array_agg(c.q_child ORDER BY c.q_child))[1:%d])::text
FROM {spawn} AS c WHERE c.q_run = %s GROUP BY c.q_name, c.q_key, c.q_state ORDER BY c.q_state IS NOT DISTINCT FROM 'done', c.q_state`

func runID(id int64) string { return fmt.Sprintf("'%d'::bigint", id) }

// Checkpoint gives the JSON of a message's checkpoint, or empty.
func (q *Queue) Checkpoint(ctx context.Context, id int64) (string, error) {
	found, err := query[json.RawMessage](ctx, q.db, "SELECT coalesce(m.q_checkpoint::text, 'null') FROM "+q.Table()+" AS m WHERE m.q_id = "+runID(id), nil)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("message %d: %w", id, ErrNoMessage)
	}
	if err != nil || string(found[0]) == "null" {
		return "", err
	}
	return string(found[0]), nil
}

// Timeline reads that of a message. It is empty if the queue has no steps and no checkpoint.
func (q *Queue) Timeline(ctx context.Context, id int64) (t Timeline, err error) {
	if t.Events = []Event{}; q.Has("checkpoint") {
		stored, err := q.Checkpoint(ctx, id)
		if err == nil && stored != "" {
			err = json.Unmarshal([]byte(stored), &t.Checkpoint)
		}
		if err != nil {
			return t, err
		}
	}
	if !q.Workflow() {
		return t, nil
	}
	rows, err := query[struct {
		Event
		Now time.Time
	}](ctx, q.db, q.tables().Spell(fmt.Sprintf(eventsSQL, runID(id))), nil)
	for _, row := range rows {
		if declared, err := q.Step(row.Name); err == nil {
			row.Kind = declared.Kind
		}
		if row.Kind == step.Timer && row.Until != nil && !row.Until.After(row.Now) {
			row.State, row.EndedAt = step.Done, row.Until
		}
		row.Awaited = row.Awaited && (row.State == step.Waits || row.Kind == step.Children)
		t.Events = append(t.Events, row.Event)
	}
	if err == nil && q.Has("children") {
		err = q.addBroods(ctx, id, t.Events)
	}
	return t, err
}

func (q *Queue) addBroods(ctx context.Context, id int64, events []Event) error {
	rows, err := query[struct {
		Name, Key, State string
		Count            int64
		IDs              []int64
	}](ctx, q.db, q.tables().Spell(fmt.Sprintf(broodsSQL, shownChildren, runID(id))), nil)
	broods := map[[2]string]*Brood{}
	for i := range events {
		if e := &events[i]; e.Kind == step.Children {
			e.Value, e.Children = nil, &Brood{map[string]int64{}, []Child{}}
			broods[[2]string{e.Name, e.Key}] = e.Children
		}
	}
	for _, row := range rows {
		if b := broods[[2]string{row.Name, row.Key}]; b != nil {
			b.Counts[row.State] = row.Count
			for _, child := range row.IDs[:min(len(row.IDs), shownChildren-len(b.First))] {
				b.First = append(b.First, Child{child, row.State})
			}
		}
	}
	for i := range events {
		if e := &events[i]; e.Children != nil {
			e.Awaited = e.Awaited && e.Children.Counts["going"] > 0
		}
	}
	return err
}

// Title names an event for people.
func (e Event) Title() string {
	if e.Key == "" {
		return e.Name
	}
	return e.Name + " at " + strconv.Quote(e.Key)
}

// Words says where an event stands. Moment spells a time.
func (e Event) Words(moment func(time.Time) string) string {
	switch {
	case e.Children != nil:
		var counts []string
		for _, state := range slices.Sorted(maps.Keys(e.Children.Counts)) {
			counts = append(counts, prose.Number(e.Children.Counts[state])+" "+state)
		}
		if len(counts) == 0 {
			return "no children"
		} else if e.Awaited {
			return "waits for children: " + strings.Join(counts, ", ")
		}
		return "children: " + strings.Join(counts, ", ")
	case e.State == step.Sent && e.Read:
		return "signal, read"
	case e.State == step.Sent:
		return "signal, unread"
	case e.State == step.Waits && e.Kind == step.Signal:
		return "waits for the signal until " + moment(*e.Until)
	case e.State == step.Waits:
		return "waits until " + moment(*e.Until)
	case e.State == step.Begun:
		return "begun, with no result"
	case e.State == step.Over:
		return "no signal came in time"
	}
	return string(e.State) + " after " + prose.Duration(e.EndedAt.Sub(e.BeganAt))
}
