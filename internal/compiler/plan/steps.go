package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
)

// namedStep is a step, a signal, the children of one queue, or a checkpoint.
type namedStep struct {
	Name   string    `json:"name"`
	Kind   step.Kind `json:"kind"`
	Fields []field   `json:"fields,omitempty"` // sorted by name
}

func (s namedStep) key() string { return s.Name }

func (s namedStep) String() string {
	switch s.Kind {
	case step.Checkpoint:
		return "the checkpoint"
	case step.Children:
		return "the child queue " + s.Name
	case step.Signal, step.Timer:
		return "the " + string(s.Kind) + " " + s.Name
	}
	return "the step " + s.Name
}

func describeSteps(q *model.Queue) (steps []namedStep) {
	for _, s := range q.Steps {
		described := namedStep{Name: s.Name, Kind: s.Kind}
		for _, c := range cmp.Or(s.Type, new(model.Result)).Fields {
			described.Fields = append(described.Fields, describeField(c))
		}
		slices.SortFunc(described.Fields, func(a, b field) int { return cmp.Compare(a.Name, b.Name) })
		steps = append(steps, described)
	}
	slices.SortFunc(steps, func(a, b namedStep) int { return cmp.Compare(a.Name, b.Name) })
	return steps
}

// compareSteps judges steps by name, as columns are. It comes before the tables change, as it counts and mends their rows.
func (e *edit) compareSteps() {
	prefix, was, now := e.now.Name+".", keys(e.old.Steps), keys(e.now.Steps)
	gone, added := without(was, now), without(now, was)
	// Children are known by their ids in one queue, so their name changes only with that queue's.
	gone, added = without(gone, childNames(e.old)), without(added, childNames(e.now))
	pairs := e.confirm.renames(prefix, gone, added)
	for _, old := range e.old.Steps {
		if to := e.queuePairs[old.Name]; old.Kind == step.Children && slices.Contains(childNames(e.now), to) {
			pairs[old.Name] = to
		}
	}
	for _, old := range e.old.Steps {
		rows := stepRows{e, step.TablesOf(e.change.now.Namespace, e.now.Name), old}
		is := find(e.now.Steps, cmp.Or(pairs[old.Name], old.Name))
		if is == nil {
			hint := ""
			if slices.Contains(gone, old.Name) && old.Kind != step.Checkpoint {
				hint = renameHint(prefix, old.Name, without(added, slices.Collect(maps.Values(pairs))))
			}
			e.breaks(e.now.pos, prefix+old.Name, fmt.Sprintf("%s was removed, but live runs may hold it and running code uses it", old),
				hint+"Keep it until no code or run needs it")
			rows.guard("removed")
			rows.forget()
			continue
		}
		if problem := e.stepProblem(old, *is); problem != "" {
			e.breaks(e.now.pos, prefix+is.Name, fmt.Sprintf("%s changed, and what live runs have stored may not fit: %s", old, problem),
				"Add one with a new name, and drop this one once no run needs it")
			rows.guard("changed")
		}
		if is.Name != old.Name {
			e.breaking = true
			rows.rename(is.Name)
		}
	}
}

func childNames(q *queue) []string {
	return keys(slices.DeleteFunc(slices.Clone(q.Steps), func(s namedStep) bool { return s.Kind != step.Children }))
}

// stepProblem allows only new fields, which older rows read as zero values.
func (e *edit) stepProblem(old, now namedStep) string {
	if old.Kind != now.Kind {
		return fmt.Sprintf("its kind was %s and is %s", old.Kind, now.Kind)
	}
	for _, was := range old.Fields {
		switch is := find(now.Fields, was.Name); {
		case is == nil:
			return fmt.Sprintf("its field %s was removed", was.Name)
		case !e.widens(was, *is):
			return fmt.Sprintf("its field %s was %s and is %s", was.Name, was.Type, is.Type)
		case len(without(was.Labels, is.Labels)) > 0:
			return fmt.Sprintf("the type of its field %s has lost a label", was.Name)
		}
	}
	return ""
}

// stepRows writes the statements on what runs have stored under one name.
type stepRows struct {
	*edit
	names step.Tables
	step  namedStep
}

// refuse fails the migration, unless it is forced, while some runs meet a condition. A handler that is running could yet store the step.
func (r stepRows) refuse(runs, problem, hint string) {
	count := r.names.Spell("(SELECT count(*) FROM {runs} AS m WHERE " + runs + ")")
	var refuse script
	refuse.addf("RAISE object_in_use USING MESSAGE = %s || %s,\n    HINT = %s", sqltext.String(fmt.Sprintf("%s of %s %s: ", r.step, r.names.Runs, problem)), count, sqltext.String(hint))
	r.tables.addf("%s", conditional(unforced+"\n    AND "+count+" > 0", refuse))
}

const leased = "q_state = 'queued' AND q_token IS NOT NULL"

func (r stepRows) guard(how string) {
	holds := "EXISTS (SELECT FROM {steps} AS s WHERE s.q_run = m.q_id AND s.q_name = " + sqltext.String(r.step.Name) + ")"
	if r.step.Kind == step.Checkpoint {
		holds = "q_checkpoint IS NOT NULL"
	}
	r.hazard(&r.tables, r.now.Name, "live runs", fmt.Sprintf("%s is %s; unless forced, the migration fails while runs hold it or are running, and says how many", r.step, how))
	r.refuse(layout.Unfinished+" AND ("+holds+" OR "+leased+")", "is to be "+how+", but this many live runs hold it or are running",
		"Let them finish or cancel them, and stop the workers; or go on with qgen migrate --force.")
}

// tablesWith lists the tables that can have the name.
func (r stepRows) tablesWith() []string {
	switch r.step.Kind {
	case step.Checkpoint:
		return nil
	case step.Children:
		return []string{r.names.Steps, r.names.Spawn, r.names.Wakes}
	}
	return []string{r.names.Steps}
}

// forget deletes its rows, as workers leave a run with a step that they do not know to newer code. A run that waits for it goes on.
func (r stepRows) forget() {
	name := sqltext.String(r.step.Name)
	for _, table := range r.tablesWith() {
		r.tables.addf("DELETE FROM %s WHERE q_name = %s", table, name)
	}
	if r.step.Kind != step.Checkpoint {
		r.tables.addf("UPDATE %s SET q_awaits = NULL, q_due_at = clock_timestamp() WHERE q_awaits = %s AND q_state = 'queued'", r.names.Runs, name)
	}
}

func (r stepRows) rename(to string) {
	r.hazard(&r.tables, r.now.Name, "live runs", fmt.Sprintf("%s is renamed; unless forced, the migration fails while runs are running", r.step))
	r.refuse(leased, "is to be renamed, but this many runs are running", "Stop the workers, or pause the queue and let its handlers return.")
	from := sqltext.String(r.step.Name)
	for _, table := range r.tablesWith() {
		r.tables.addf("UPDATE %s SET q_name = %s WHERE q_name = %s", table, sqltext.String(to), from)
	}
	if r.step.Kind != step.Checkpoint {
		r.tables.addf("UPDATE %s SET q_awaits = %s WHERE q_awaits = %s", r.names.Runs, sqltext.String(to), from)
	}
}

// followChildren makes a workflow change with the queues of its children, to which its workers enqueue.
func (e *edit) followChildren(queues map[string]edit) {
	for _, s := range e.now.Steps {
		if child := queues[s.Name]; s.Kind == step.Children && e.old != nil {
			e.enqueuesTo(&child)
		}
	}
}
