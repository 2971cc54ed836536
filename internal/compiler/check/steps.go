package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// optionOf gives the option that declares a kind of step, and where that is.
func optionOf(t *table, kind step.Kind) (name string, pos diag.Pos) {
	name, is := map[step.Kind]string{step.Signal: option.Signals, step.Children: option.Children, step.Checkpoint: option.Checkpoint}[kind]
	if !is {
		name = option.Steps
	}
	return name, t.settings[slices.IndexFunc(t.settings, func(s option.Setting) bool { return s.Name == name })].Pos
}

// linkSteps finds the types of steps, signals and checkpoints, and the queues of children.
func linkSteps(d *declarations, s *model.Schema) {
	for _, q := range s.Queues {
		for _, declared := range q.Steps {
			if declared.Declared == nil {
				continue
			}
			n, problem := condition.NameOf(append([]string{string(d.ns)}, declared.Declared...)...), ""
			if declared.Kind == step.Children {
				problem = linkChild(d, s, q, declared, n)
			} else if declared.Type, problem = d.useComposite(n); problem != "" && len(declared.Declared) == 1 && declared.Kind == step.Plain {
				if hint := option.SuggestKind(n.Local); hint != "" {
					problem = fmt.Sprintf("%s is no type and no kind of step%s", quote(n.Local), hint)
				}
			}
			if t := d.tables[q.Name]; problem != "" {
				name, pos := optionOf(t, declared.Kind)
				d.errs.Addf(pos, "%s: option %s: %s", t.subject, name, problem)
			}
		}
	}
}

func linkChild(d *declarations, s *model.Schema, parent *model.Queue, declared *model.Step, n name) (problem string) {
	i := slices.IndexFunc(s.Queues, func(q *model.Queue) bool { return q.Name == n.Local })
	switch {
	case n.Namespace != s.Namespace:
		return fmt.Sprintf("%s is outside the queues' namespace; name one of its queues", n)
	case i < 0 && d.unread[n.Local]:
		return ""
	case i < 0:
		return fmt.Sprintf("unknown queue %q%s", n.Local, diag.Expected(n.Local, slices.Sorted(maps.Keys(d.tables))))
	}
	child := s.Queues[i]
	declared.Child, declared.Type, child.Parents = child, child.Result, append(child.Parents, parent)
	switch {
	case len(child.Unique) > 0:
		return fmt.Sprintf("%s has a unique key, so a child could be a twin that is someone else's to cancel; remove the key, or enqueue to it in a transactional step", child.Name)
	case child.Options.Shards > 1:
		return fmt.Sprintf("%s has shards, from which a child's end cannot reach its run; remove them, or enqueue to it in a transactional step", child.Name)
	case child.Result != nil && child.Options.Retain == 0:
		return fmt.Sprintf("%s deletes a message that is done before its result can reach the run; give it retain, which can be short", child.Name)
	}
	return ""
}

// checkStepNames finds the methods of a queue's run that would not compile together.
func checkStepNames(d *declarations, q *model.Queue) {
	t, methods := d.tables[q.Name], newGoScope(d.errs, "At", "Checkpoint", "Set", "Save")
	for _, s := range q.Steps {
		prefixes, special := map[step.Kind][]string{step.Signal: {"Await"}, step.Children: {"Spawn", "Join"}, step.Checkpoint: nil}[s.Kind]
		if !special {
			prefixes = []string{""}
		}
		name, pos := optionOf(t, s.Kind)
		for _, prefix := range prefixes {
			methods.take(prefix+s.GoName, claim{pos, fmt.Sprintf("%s: %s in its %s", t.subject, s.Name, name)})
		}
	}
}
