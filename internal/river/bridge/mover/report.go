package mover

import (
	"cmp"
	"maps"
	"slices"
)

// Kind is what became of the jobs of one kind.
type Kind struct {
	Kind             string
	Namespace, Queue string // empty if there is no queue
	Moved            int64
	// OtherLimit counts those of the moved jobs whose MaxAttempts was not the queue's, which now applies.
	OtherLimit int64
	// Left is the jobs that the last whole pass left in River.
	Left []Left
}

// Left is some jobs that are still in River for one reason.
type Left struct {
	Reason string
	Count  int64
	// Unfit is set if they would have moved, but for something in them.
	Unfit    bool
	Examples []Example // the first ten that are unfit
}

// Example is one job that does not fit its queue.
type Example struct {
	ID     int64
	Detail string
}

// leftovers are those of one pass, by kind.
type leftovers map[string][]Left

func (all leftovers) add(kind string, s Left) {
	const mostReasons, mostExamples = 50, 10
	same := func(other Left) bool { return other.Reason == s.Reason }
	if len(all[kind]) >= mostReasons && !slices.ContainsFunc(all[kind], same) {
		s.Reason = "it does not fit for another reason; mend those above first"
	}
	i := slices.IndexFunc(all[kind], same)
	if i < 0 {
		all[kind] = append(all[kind], s)
		return
	}
	old := &all[kind][i]
	if old.Count += s.Count; len(old.Examples) < mostExamples {
		old.Examples = append(old.Examples, s.Examples...)
	}
}

type tally struct {
	moved int64
	kinds map[string]*Kind
}

func (t *tally) of(kind string, to *target) *Kind {
	if t.kinds[kind] == nil {
		t.kinds[kind] = &Kind{Kind: kind}
	}
	if to.queue != nil {
		t.kinds[kind].Namespace, t.kinds[kind].Queue = to.queue.Namespace, to.queue.Name
	}
	return t.kinds[kind]
}

func (t *tally) add(j *job, to *target) {
	k := t.of(j.Kind, to)
	t.moved++
	if k.Moved++; j.MaxAttempts != to.attempts && j.State != discarded {
		k.OtherLimit++
	}
}

// passed takes in what a pass left.
func (t *tally) passed(targets targets, left leftovers) {
	for kind, to := range targets {
		t.of(kind, to)
	}
	for kind, k := range t.kinds {
		k.Left = left[kind]
	}
}

func (t *tally) report() []Kind {
	var report []Kind
	for _, name := range slices.Sorted(maps.Keys(t.kinds)) {
		k := *t.kinds[name]
		k.Left = slices.Clone(k.Left)
		slices.SortFunc(k.Left, func(a, b Left) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason)) })
		report = append(report, k)
	}
	return report
}
