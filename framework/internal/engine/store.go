package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/chores"
	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// Store is the statements of one queue that are not generated for it, as each part takes them.
type Store struct {
	Version control.Version
	Format  func(*int32) trip.Step
	// OpenClaim comes before a claim, and LimitLockWait before statements that add follow-ups.
	OpenClaim, LimitLockWait trip.Step
	// Notify wakes the workers of another queue. It is nil if they only poll.
	Notify          func(queue string) trip.Step
	Gate            func(Shard) []trip.Step
	OddGate         []trip.Step // a fair queue's second; nil if it has shards, which have one each
	Table           func(Shard) Table
	Unreadable      func(Shard) fetch.UnreadableStore // but for its Sweep
	EndTransactions func(statement.Fence) trip.Step
	Lines           func(Shard) fetch.Lines
	KeyChanges      statement.Func[int64, []gen.KeyChangesRow]
	Buckets         dispatch.BucketStore

	// These have only their statements set.
	Rate    dispatch.Rate
	KeyRate dispatch.KeyRate
	Grants  dispatch.GlobalConcurrency
	Groups  chores.GroupStore
}

// Table is the statements of [statement.Table].
type Table interface {
	Peek(context.Context, statement.DB, statement.Peek) ([]statement.Due, error)
	Renew(context.Context, statement.DB, statement.Renew) ([]statement.Miss, error)
	Cancelling(context.Context, statement.DB, []int64) ([]int64, error)
	Sweep(context.Context, statement.DB, statement.Sweep) ([]statement.Live, error)
	Recheck(context.Context, statement.DB, statement.Recheck) ([]statement.Live, error)
	States(context.Context, statement.DB, []int64) ([]statement.Standing, error)
	Recall(context.Context, statement.DB, []int64) ([]int64, error)
}

// newStore binds the statements of the control tables to a queue.
func newStore(s *Settings, q *Queue) Store {
	namespace, name := s.Namespace, q.Name
	lockSlots := trip.With((*gen.Queries).LockSlots, gen.LockSlotsParams{Namespace: namespace, Name: name})
	store := Store{
		Version: func(rows *[]gen.QueueVersionRow) trip.Step {
			return trip.Call(bind((*gen.Queries).QueueVersion, func(struct{}) gen.QueueVersionParams {
				return gen.QueueVersionParams{Namespace: namespace, Name: name}
			}), struct{}{}, rows)
		},
		Format: func(stored *int32) trip.Step {
			return func(ctx context.Context, db statement.DB) (err error) {
				*stored, err = gen.New(db).Format(ctx)
				return err
			}
		},
		OpenClaim: trip.Exec((*gen.Queries).OpenClaim), LimitLockWait: trip.Exec((*gen.Queries).LimitLockWait),
		Gate:            func(shard Shard) []trip.Step { return gate(shape(namespace, q, shard), name, shard) },
		Table:           func(shard Shard) Table { return statement.NewTable(shape(namespace, q, shard)) },
		Unreadable:      func(shard Shard) fetch.UnreadableStore { return unreadable(shape(namespace, q, shard), &q.Options) },
		EndTransactions: endTransactions,
		Lines:           func(shard Shard) fetch.Lines { return statement.NewLines(shape(namespace, q, shard)) },
		KeyChanges: bind((*gen.Queries).KeyChanges, func(after int64) gen.KeyChangesParams {
			return gen.KeyChangesParams{Namespace: namespace, Name: name, After: after, Most: control.KeyPage}
		}),
		Buckets: bucketStore(s, q),
		Rate:    rateStore(namespace, name),
		KeyRate: dispatch.KeyRate{
			Lock: lockSlots, Forget: trip.With((*gen.Queries).ForgetKeys, gen.ForgetKeysParams{Namespace: namespace, Name: name}),
			Reserve: bind((*gen.Queries).ReserveKeys, func(p gen.ReserveKeysParams) gen.ReserveKeysParams {
				p.Namespace, p.Name = namespace, name
				return p
			}),
		},
		Grants: dispatch.GlobalConcurrency{
			Lock: lockSlots,
			Grant: bind((*gen.Queries).GrantSlots, func(p gen.GrantSlotsParams) gen.GrantSlotsParams {
				p.Namespace, p.Name = namespace, name
				return p
			}),
			Leave: func(worker int64) trip.Step {
				return trip.With((*gen.Queries).LeaveSlots, gen.LeaveSlotsParams{Namespace: namespace, Name: name, Worker: worker})
			},
		},
		Groups: groupStore(s, name),
	}
	if len(q.Shards) == 1 {
		store.OddGate = gate(shape(namespace, q, q.Shards[0]), name+" odd", q.Shards[0])
	}
	if s.Channel != "" {
		store.Notify = func(queue string) trip.Step {
			return trip.With((*gen.Queries).Notify, gen.NotifyParams{Channel: s.Channel, Name: queue})
		}
	}
	return store
}

// bind makes a statement of one of sqlc's methods.
func bind[Args, Params, Result any](run func(*gen.Queries, context.Context, Params) (Result, error), params func(Args) Params) statement.Func[Args, Result] {
	return func(ctx context.Context, db statement.DB, args Args) (Result, error) {
		return run(gen.New(db), ctx, params(args))
	}
}

// gate is taken where the trip begins and, once the shard cannot move, on its node.
// The first release's workers rely on the first of those, at the coordinator, while a shard moves.
func gate(s statement.Shape, name string, shard Shard) []trip.Step {
	namespace := s.Namespace
	if shard.Gate == nil {
		return []trip.Step{trip.With((*gen.Queries).Gate, gen.GateParams{Namespace: namespace, Name: name})}
	}
	return []trip.Step{trip.With((*gen.Queries).Gate, gen.GateParams{Namespace: namespace, Name: fmt.Sprint(name, " ", shard.Value)}), statement.KeepInPlace(s), shard.Gate}
}

func shape(namespace string, q *Queue, shard Shard) statement.Shape {
	o := &q.Options
	s := statement.Shape{Namespace: namespace, Name: q.Name, Columns: q.Columns, Parks: o.parks(), Fair: o.Fair, Ordered: o.Ordered, Levels: o.Priorities > 1}
	if shard.Open != nil {
		s.Shard = &shard.Value
	}
	return s
}

func unreadable(s statement.Shape, o *Options) fetch.UnreadableStore {
	u := statement.Unreadable{Shape: s, Replaces: o.Replace, AtMostOnce: o.Delivery == AtMostOnce}
	store := fetch.UnreadableStore{Sizes: u.Sizes, Seize: u.Seize}
	if s.Parks {
		store.Park = u.Park
	}
	return store
}

func endTransactions(attempts statement.Fence) trip.Step {
	return trip.Call(bind((*gen.Queries).EndMarkedTransactions, func(f statement.Fence) gen.EndMarkedTransactionsParams {
		return gen.EndMarkedTransactionsParams{Marks: statement.Marks(f)}
	}), attempts, new([]int32))
}

func rateStore(namespace, name string) dispatch.Rate {
	return dispatch.Rate{
		Ensure: trip.With((*gen.Queries).EnsureRate, gen.EnsureRateParams{Namespace: namespace, Name: name}),
		Throttle: func(pause time.Duration) trip.Step {
			return trip.With((*gen.Queries).Throttle, gen.ThrottleParams{Namespace: namespace, Name: name, Pause: pause})
		},
		Reserve: bind((*gen.Queries).Reserve, func(p gen.ReserveParams) gen.ReserveParams {
			p.Namespace, p.Name = namespace, name
			return p
		}),
	}
}

func groupStore(s *Settings, name string) chores.GroupStore {
	return chores.GroupStore{
		SealedAmong: bind((*gen.Queries).SealedAmong, func(ids []int64) gen.SealedAmongParams { return gen.SealedAmongParams{Ids: ids} }),
		SealedAfter: bind((*gen.Queries).SealedAfter, func(after int64) gen.SealedAfterParams {
			return gen.SealedAfterParams{Namespace: s.Namespace, Name: name, After: after, Most: chores.GroupPage}
		}),
		Complete: func(group int64) trip.Step {
			return func(ctx context.Context, tx statement.DB) error {
				taken, err := gen.New(tx).TakeGroup(ctx, gen.TakeGroupParams{ID: group})
				if err != nil || len(taken) == 0 {
					return err
				}
				restore := s.Restorers[taken[0].ThenQueue]
				if restore == nil {
					return fmt.Errorf("%w: this code does not know the queue %q", chores.ErrNotRestorable, taken[0].ThenQueue)
				}
				if err := restore(ctx, tx, []byte(taken[0].ThenMessage), time.Time{}); err != nil {
					return fmt.Errorf("%w: %w", chores.ErrNotRestorable, err)
				}
				return nil
			}
		},
	}
}
