package mover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/river/bridge"
)

// targets holds each kind that is to move.
type targets map[string]*target

// target is where the jobs of a kind go.
type target struct {
	queue *admin.Queue
	why   string // there is none
	rules
}

func (all targets) kinds() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(kind string) bool { return all[kind].queue == nil })
}

// route finds a queue for the kinds that were named, or else for each that River has.
func (m *mover) route(ctx context.Context, counts []count) (targets, error) {
	queues, err := admin.Queues(ctx, m.db)
	if err != nil {
		return nil, err
	}
	names := maps.Clone(m.Kinds)
	if len(names) == 0 {
		names = map[string]string{}
		for _, c := range counts {
			names[c.kind] = ""
		}
	}
	sharers := map[string]int{}
	for kind := range names {
		sharers[bridge.Queue(kind)]++
	}
	all := targets{}
	for kind, given := range names {
		name := cmp.Or(given, bridge.Queue(kind))
		found := slices.DeleteFunc(slices.Clone(queues), func(q *admin.Queue) bool { return q.Name != name && q.Namespace+"."+q.Name != name })
		t := &target{}
		switch all[kind] = t; {
		case len(found) == 0:
			t.why = fmt.Sprintf("there is no queue %s; declare and migrate it, or name another with --kind KIND=QUEUE", name)
		case len(found) > 1:
			t.why = fmt.Sprintf("several namespaces have a queue %s; name one with --kind KIND=NAMESPACE.QUEUE", name)
		case given == "" && sharers[name] > 1:
			t.why = fmt.Sprintf("another kind also gives the name %s; say which is meant with --kind KIND=QUEUE", name)
		default:
			t.queue = found[0]
			if t.rules, err = rulesOf(t.queue); err != nil {
				return nil, err
			}
		}
		if t.queue == nil && len(m.Kinds) > 0 {
			return nil, fmt.Errorf("kind %q: %s", kind, t.why)
		}
	}
	return all, nil
}
