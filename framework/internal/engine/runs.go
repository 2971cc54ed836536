package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/chores"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/steps"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/framework/internal/workflow"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// runStore is the [workflow.Store] of a queue with steps or a checkpoint.
type runStore struct {
	writers      []*steps.Writer // by shard
	commit       statement.Func[*statement.Steps, []statement.Miss]
	children     *statement.Children
	transactions *execute.Postgres
	host         loop.Host
	reading      trip.Kind
	notifies     bool
}

func (s *runStore) Write(run *ledger.Message, step *statement.Step) error {
	return s.writers[run.Row.Shard].Write(run, step)
}

func (s *runStore) Transact(run *ledger.Message, do func(pgx.Tx) (*statement.Step, error)) error {
	return s.transactions.Step(run.Call(), func(tx pgx.Tx) (trip.Step, error) {
		step, err := do(tx)
		if err != nil {
			return nil, err
		}
		var args statement.Steps
		args.Add(run.ID, run.Lease.Token, step)
		return trip.Call(s.commit, &args, new([]statement.Miss)), nil
	})
}

func (s *runStore) Spawn(ctx context.Context, tx pgx.Tx, brood statement.Brood, add workflow.Enqueue) error {
	ids, err := add(ctx, tx, s.notifies)
	if err != nil {
		return err
	}
	return s.children.Adopt(ctx, txn.Pgx{Beginner: tx}, brood, ids)
}

func (s *runStore) Ends(ctx context.Context, brood statement.Brood) (ends []statement.ChildEnd, err error) {
	_, err = s.host.Run(ctx, &s.reading, trip.Call(s.children.Ends, brood, &ends))
	return ends, err
}

// runs gives the handler its run, if the queue has steps or a checkpoint, and returns the parts that store those.
func (b *builder) runs() (handle execute.Handler, parts loop.Parts) {
	o := &b.queue.Options
	if !o.HasRuns() {
		return b.queue.Handle, nil
	}
	store := &runStore{children: statement.NewChildren(b.Namespace, b.queue.Name), host: b.Host, notifies: b.Channel != "", transactions: &execute.Postgres{
		Conns: b.Conns, Relay: b.Relay, Lasting: b.loop.Lasting, Isolation: pgx.ReadCommitted, Timeout: o.Timeout, Lease: o.Lease,
		Stale: func(time.Duration) bool { return false },
	}}
	var tables []*statement.Runs
	for i, shard := range b.queue.Shards {
		table := statement.NewRuns(shape(b.Namespace, b.queue, shard))
		w := steps.NewWriter(b.routes[i], steps.Store{Write: table.Write, Save: table.Save, Durable: b.Store.OpenClaim, Lease: o.Lease})
		tables, b.writers, parts = append(tables, table), append(b.writers, w), append(parts, w)
	}
	store.writers, store.commit = b.writers, tables[0].Commit
	b.probes = append(b.probes, func(i int) (probes []trip.Step) {
		if o.Steps != "" {
			probes = append(probes, trip.Call(tables[i].Write, new(statement.Steps), new([]statement.Miss)))
		}
		if o.Checkpoint {
			probes = append(probes, trip.Call(tables[i].Save, new(statement.Checkpoints), new([]statement.Miss)))
		}
		return probes
	})
	flow := &workflow.Flow{Store: store, Names: strings.Fields(o.Steps), Crashes: b.queue.Crashes}
	return flow.Around(b.queue.Handle), parts
}

// checkpoints gives what takes so many bytes of a shard's checkpoints along in another part's trip, or nil.
func (b *builder) checkpoints(shard, bytes int) func([]*ledger.Message) loop.Cargo {
	if !b.queue.Options.Checkpoint {
		return nil
	}
	return func(runs []*ledger.Message) loop.Cargo { return b.writers[shard].Checkpoints(runs, bytes) }
}

// family returns the parts for a queue that has children, or whose messages can be children.
func (b *builder) family() (parents *steps.Parents, parts loop.Parts) {
	for name := range strings.FieldsSeq(b.queue.Options.Parents) {
		if b.Store.Notify != nil {
			parts = append(parts, chores.NewOnFinish(b.loop, b.ledger, b.Store.Notify(name)))
		}
	}
	if !b.queue.Options.Children {
		return nil, parts
	}
	children := statement.NewChildren(b.Namespace, b.queue.Name)
	parents = steps.NewParents(steps.ParentSettings{
		Loop: b.loop, Wake: children.Wake, Orphans: children.Orphans, Cancel: b.cancelChildren, Woken: b.fetcher.Hint, Poll: b.PollInterval,
	})
	return parents, append(parts, parents)
}

// cancelChildren does what an operator would, so that their keys and follow-ups come out the same.
func (b *builder) cancelChildren(ctx context.Context, queue string, ids []int64) error {
	return b.Conns.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		q, err := admin.Open(ctx, txn.Pgx{Beginner: tx}, b.Namespace, queue)
		if err != nil {
			return err
		}
		tally, err := q.Apply(ctx, admin.Cancel, admin.Filter{IDs: ids}, nil)
		if problem := cmp.Or(err, tally.Err()); problem != nil && tally.Changed > 0 {
			b.loop.Log.Warn("qgen: some children of a cancelled run are not cancelled yet", "children", queue, "error", problem)
			return nil
		}
		return cmp.Or(err, tally.Err())
	})
}
