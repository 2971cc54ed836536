package model

import (
	"slices"

	"github.com/qgen-go/qgen/internal/store/step"
)

// Step is something that a run keeps under a name: a step, a signal, the children of one queue, or its checkpoint.
type Step struct {
	Name, GoName string
	Kind         step.Kind
	// Declared is the name of its type, or of the children's queue, in parts. It is nil if it has none.
	Declared []string
	Type     *Result // nil if it has no value; that of children is their result
	Child    *Queue
}

// StepsOf lists the queue's steps of some kinds.
func (q *Queue) StepsOf(kinds ...step.Kind) []*Step {
	return slices.DeleteFunc(slices.Clone(q.Steps), func(s *Step) bool { return !slices.Contains(kinds, s.Kind) })
}

// Workflow reports whether it has steps, signals or children.
func (q *Queue) Workflow() bool { return len(q.Steps) > len(q.StepsOf(step.Checkpoint)) }

// Checkpoint gives its checkpoint, or nil.
func (q *Queue) Checkpoint() *Step {
	if found := q.StepsOf(step.Checkpoint); len(found) > 0 {
		return found[0]
	}
	return nil
}
