package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// nodes runs the checks of a Citus cluster, if a queue is spread over one.
func (e *exam) nodes(ctx context.Context) {
	var spread []*admin.Queue
	for _, q := range e.queues {
		e.try(ctx, q, "where the shards of "+q.Table()+" are", func(ctx context.Context) error {
			distributed, err := q.Distributed(ctx)
			if distributed {
				spread = append(spread, q)
			}
			return err
		})
	}
	if len(spread) == 0 {
		return
	}
	e.try(ctx, nil, "the nodes for old snapshots", e.nodeSnapshots)
	for _, q := range spread {
		e.ways(q)
		e.try(ctx, q, "the vacuuming of "+q.Table()+" on the nodes", func(ctx context.Context) error { return e.nodeVacuum(ctx, q, q == spread[0]) })
	}
}

// ways says how the workers reach a queue's shards.
func (e *exam) ways(q *admin.Queue) {
	f := Finding{Check: Nodes, Queue: q,
		Cause: "Each message that passes through the coordinator costs it about as much as it would cost a single server, so more nodes add no capacity.",
		Fix:   "If the coordinator is busy, set Config.Nodes in the workers and use the client's WithNodes."}
	var workers, direct int64
	for _, w := range e.fleet.Live {
		for _, s := range q.Serving([]admin.Worker{w}) {
			workers++
			switch all := len(q.Shards()); {
			case s.Nodes == nil:
				f.Details = append(f.Details, describe(w)+": through the coordinator")
			case s.Nodes.Direct < all:
				f.Details = append(f.Details, fmt.Sprintf("%s: %d of %d shards through the coordinator", describe(w), all-s.Nodes.Direct, all))
				for _, why := range s.Nodes.Unreached {
					f.Details, f.Fix = append(f.Details, "  cannot use "+why), "Let the workers' role log in to each node from where they run, or have Nodes.Address give an address that they can reach."
				}
			default:
				direct++
			}
		}
	}
	if workers == 0 {
		return
	}
	f.Summary = fmt.Sprintf("its shards are reached straight at their nodes by %d of %s", direct, prose.Many(workers, "worker"))
	if direct == workers {
		f.Cause, f.Fix = "They have Config.Nodes set, and reach every node.", "Nothing needs doing."
	}
	e.add(f)
}

// answer is what Citus brings back from one node: a JSON array, or why there is none.
type answer struct {
	Node    string
	Success bool
	Result  string
}

// askNodes has Citus run a query on the nodes, by a call that takes its text as $1. The query's columns have the names of T's fields.
func askNodes[T any](ctx context.Context, e *exam, call, query string, each func(node string, rows []T), args ...any) error {
	command := "SELECT coalesce(json_agg(found), '[]') FROM (" + query + ") AS found"
	answers, err := read[answer](ctx, e, "SELECT nodename || ':' || nodeport, success, result FROM "+call+" ORDER BY 1", append([]any{command}, args...)...)
	for i, a := range answers {
		var rows []T
		if !a.Success && (i == 0 || answers[i-1].Node != a.Node) {
			err = errors.Join(err, fmt.Errorf("node %s: %s", a.Node, a.Result))
		} else if a.Success {
			err = errors.Join(err, json.Unmarshal([]byte(a.Result), &rows))
			each(a.Node, rows)
		}
	}
	return err
}

func (e *exam) nodeSnapshots(ctx context.Context) error {
	query := "SELECT * FROM (" + holders + ") AS h (kind, name, transactions, seconds, who, query)"
	return askNodes(ctx, e, "run_command_on_workers($1)", query, func(node string, all []holder) {
		for _, h := range all {
			if h.old(e.SnapshotAge, farBehind) {
				f := onNode(node, h.finding(e))
				f.Fix = "Connect to that node. " + f.Fix
				e.add(f)
			}
		}
	})
}

// nodeVacuum judges each node by its shard with the most dead row versions.
func (e *exam) nodeVacuum(ctx context.Context, q *admin.Queue, first bool) error {
	worst := map[string]vacuuming{}
	query := "SELECT * FROM (" + tableHealth + "c.oid = %L::regclass) AS h (dead, live, sincevacuum, nap, serveron, tableon, vacuuming)"
	err := askNodes(ctx, e, "run_command_on_placements($2::text::regclass, $1)", query, func(node string, shards []vacuuming) {
		for _, h := range shards {
			if other, seen := worst[node]; !seen || h.Dead > other.Dead || !h.TableOn {
				worst[node] = h
			}
		}
	}, sqltext.Name(q.Namespace, q.Name))
	for _, node := range slices.Sorted(maps.Keys(worst)) {
		if f, found := e.judgeVacuum(q, worst[node], first); found {
			e.add(onNode(node, f))
		}
	}
	return err
}

func onNode(node string, f Finding) Finding {
	f.Summary = "on node " + node + ", " + f.Summary
	return f
}
