package simulation

import (
	"context"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// statements are the model's forms of the generated ones, for one shard.
type statements struct {
	*scenario
	shard int
}

// model makes a statement of a function of the model's transaction.
func model[Args, Result any](run func(*transaction, Args) (Result, error)) statement.Func[Args, Result] {
	return func(ctx context.Context, _ statement.DB, args Args) (Result, error) {
		return run(transactionOf(ctx), args)
	}
}

func (s statements) worker() statement.Worker[body] {
	w := statement.Worker[body]{
		Lease: model(s.lease), Complete: model(s.complete),
		Record: model(s.record), Reclaim: model(s.reclaim), Spent: model(s.spent),
	}
	if s.OnFinish == "" && s.Delivery != engine.Transactional {
		w.Finish = model(s.finish)
	}
	if s.Delivery == engine.AtMostOnce || s.condition {
		w.Claim = model(s.claim)
	}
	if s.Fair {
		w.Draw, w.Admit = model(s.draw), model(s.admit)
	} else if s.PerKey > 0 {
		w.Promote, w.Parked = model(s.promote), model(s.parked)
	}
	return w
}

func (s statements) inSpan(tx *transaction, span statement.Span) []*row {
	from, until := anchor.Position{Due: statement.Stamp(span.FromDue), ID: span.FromID}, min(tx.table.world.Clock(), statement.Stamp(span.Until))
	rows := tx.rows(s.shard, func(r *row) bool {
		return s.leasable(r) && r.level == int(span.Level)-1 && r.due <= until && !r.position().Before(from)
	})
	slices.SortFunc(rows, func(a, b *row) int { return a.position().Compare(b.position()) })
	return rows
}

// leasable reports whether a row is in the part of the due index that leases read.
func (s statements) leasable(r *row) bool {
	return queued(r) && r.stage != parked && (!s.Fair || r.stage == admitted)
}

func (s statements) leased(r *row) statement.Leased[body] {
	return statement.Leased[body]{
		ID: r.id, Place: r.place(), DueAt: statement.Timestamptz(r.due), EnqueuedAt: statement.Timestamptz(r.inserted), Attempt: r.attempt, Lapses: r.lapses,
		Level: int16(r.level + 1), Key: r.key, Group: r.group, Parked: r.stage == parked, Uses: []int64{0, 1, r.model(), r.cost()}, Message: r.body,
	}
}

func (s statements) suspect(r *row) bool {
	return s.planted != noSuspects && (r.lapses > 1 || r.lapses == 1 && int(r.attempt)+1 >= s.MaxAttempts)
}

func (s statements) lease(tx *transaction, a statement.Lease) (leased []statement.Leased[body], _ error) {
	var due []*row
	for i, level := range a.Levels {
		due = append(due, s.inSpan(tx, statement.Span{Level: level, FromDue: a.FromDues[i], FromID: a.FromIDs[i], Until: a.Untils[i]})...)
	}
	due = slices.DeleteFunc(due, func(r *row) bool { return r.token != 0 || tx.skips(r) || !a.Suspects && s.suspect(r) })
	due = due[:min(len(due), int(a.Reach))]
	taken := int32(0)
	for _, r := range due {
		admit := s.PerKey == 0 || r.stage == admitted || s.room(tx, r.key) > 0 && !s.behind(tx, r)
		if admit && taken == a.Limit {
			break
		}
		if r = tx.write(r); admit {
			r.stage, r.token, r.until, r.claimed = admitted, a.Token, tx.table.world.Clock().Add(a.Lease), false
			r.attempt, taken = r.attempt+1, taken+1
		} else {
			r.stage = parked
		}
		leased = append(leased, s.leased(r))
	}
	for i := range leased {
		if leased[i].Locked = taken; len(due) == int(a.Reach) {
			leased[i].Locked = a.Limit
		}
	}
	return leased, nil
}

// room is how many more messages a key admits.
func (s statements) room(tx *transaction, key int64) int {
	return s.PerKey - len(tx.rows(s.shard, func(r *row) bool { return r.key == key && r.stage == admitted && r.state == outcome.Queued }))
}

// behind reports whether an ordered key has an older message that has not had its turn.
func (s statements) behind(tx *transaction, of *row) bool {
	return s.PerKey == 1 && s.planted != noOrder &&
		len(tx.rows(s.shard, func(r *row) bool {
			return r.key == of.key && r.id < of.id && r.stage < admitted && r.state == outcome.Queued
		})) > 0
}

func (s statements) promote(tx *transaction, a statement.Promote) (n int64, _ error) {
	for _, r := range tx.rows(s.shard, func(r *row) bool {
		return r.stage == parked && r.state == outcome.Queued && slices.Contains(a.Keys, r.key)
	}) {
		if s.room(tx, r.key) > 0 && !s.behind(tx, r) && !tx.skips(r) {
			r = tx.write(r)
			r.stage, r.due, n = admitted, max(r.due, tx.table.world.Clock()), n+1
		}
	}
	return n, nil
}

func (s statements) parked(tx *transaction, _ statement.Page) (keys []int64, _ error) {
	for _, r := range tx.rows(s.shard, func(r *row) bool { return r.stage == parked }) {
		keys = append(keys, r.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

func (s statements) Peek(ctx context.Context, _ statement.DB, a statement.Peek) ([]statement.Due, error) {
	tx := transactionOf(ctx)
	now, next := tx.table.world.Clock(), anchor.Dusk
	for _, r := range tx.rows(s.shard, func(r *row) bool { return r.state == outcome.Queued && r.due > now && r.due <= now.Add(a.Within) }) {
		next = min(next, r.due)
	}
	return []statement.Due{statement.Timestamptz(next)}, nil
}

// fenced writes the rows whose tokens hold and that are not locked, unless write declines. It returns the rest.
func (s statements) fenced(tx *transaction, f statement.Fence, open func(*row) bool, write func(int, *row) (bool, error)) (missed []statement.Miss, _ error) {
	for i, id := range f.IDs {
		r := tx.byID(id)
		holds := (r.token == f.Tokens[i] || s.planted == noFencing) && open(r)
		written := holds && !tx.skips(r)
		if written {
			var err error
			if written, err = write(i, r); err != nil {
				return nil, err
			}
		}
		if !written {
			missed = append(missed, statement.Miss{ID: id, Busy: holds})
		}
	}
	return missed, nil
}

func queued(r *row) bool { return r.state == outcome.Queued }

// succeeds reports whether a row can still be done. Only a success can follow unknown.
func succeeds(r *row) bool { return queued(r) || r.state == outcome.Unknown }

// end writes the state of a row that has just been written, and adds its follow-up.
func (s statements) end(tx *transaction, r *row, state outcome.State, unfollowed bool) error {
	if r.state, r.cancel, r.until = state, false, anchor.Dawn; state == outcome.Queued {
		return nil
	}
	if r.stage = left; s.OnFinish == "" || unfollowed && s.planted != noWayOut {
		return nil
	}
	if r.refused {
		return looptest.Refusal()
	}
	tx.onCommit = append(tx.onCommit, func() { r.followUps++ })
	return nil
}

func (s statements) Renew(ctx context.Context, _ statement.DB, a statement.Renew) ([]statement.Miss, error) {
	tx := transactionOf(ctx)
	return s.fenced(tx, a.Fence, queued, func(_ int, r *row) (bool, error) {
		if s.planted != noRenewal {
			tx.write(r).until = tx.table.world.Clock().Add(a.Lease)
		}
		return true, nil
	})
}

func (s statements) Cancelling(ctx context.Context, _ statement.DB, ids []int64) ([]int64, error) {
	tx := transactionOf(ctx)
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !tx.byID(id).cancel }), nil
}

func (s statements) succeed(tx *transaction, r *row) (bool, error) {
	r = tx.write(r)
	r.token = 0
	return true, s.end(tx, r, outcome.Done, false)
}

func (s statements) complete(tx *transaction, a statement.Complete) ([]statement.Miss, error) {
	return s.fenced(tx, a.Fence, succeeds, func(_ int, r *row) (bool, error) { return s.succeed(tx, r) })
}

func (s statements) finish(tx *transaction, a statement.Finish) (finished []int64, err error) {
	_, err = s.fenced(tx, a.Fence, succeeds, func(i int, r *row) (bool, error) {
		if r.place() != a.Places[i] {
			return false, nil
		}
		finished = append(finished, r.id)
		return s.succeed(tx, r)
	})
	return finished, err
}

func (s statements) record(tx *transaction, a statement.Record) ([]statement.Miss, error) {
	return s.fenced(tx, a.Fence, queued, func(i int, r *row) (bool, error) {
		state := outcome.State(a.States[i])
		if r = tx.write(r); r.cancel && state == outcome.Queued {
			state = outcome.Cancelled
		}
		refund := map[bool]int32{true: 1}[a.Refunds[i] && s.planted != noRefund]
		if r.token, r.attempt = 0, r.attempt-refund; a.Delays[i] > 0 {
			if r.due = tx.table.world.Clock().Add(a.Delays[i]); s.rejoins(r, state) {
				r.stage = fresh
			}
			if a.Returns[i] {
				r.lapses = min(r.lapses, refund)
			}
		}
		return true, s.end(tx, r, state, a.Unfollowed)
	})
}

func (s statements) reclaim(tx *transaction, f statement.Fence) ([]statement.Miss, error) {
	return s.fenced(tx, f, queued, func(_ int, r *row) (bool, error) {
		if r.until > tx.table.world.Clock() {
			return false, nil
		}
		r, state := tx.write(r), outcome.Queued
		if r.cancel {
			state = outcome.Cancelled
		}
		switch {
		case r.claimed:
			state = outcome.Unknown
		case s.Delivery == engine.AtMostOnce:
			r.token, r.attempt = 0, r.attempt-1
		default:
			r.token, r.lapses = 0, r.lapses+1
		}
		return true, s.end(tx, r, state, false)
	})
}

func (s statements) claim(tx *transaction, f statement.Fence) (refused []statement.Unclaimed, _ error) {
	missed, err := s.fenced(tx, f, func(r *row) bool { return queued(r) && !r.cancel }, func(_ int, r *row) (bool, error) {
		if r.unwanted {
			r = tx.write(r)
			r.token, r.attempt = 0, r.attempt-1
			refused = append(refused, statement.Unclaimed{Miss: statement.Miss{ID: r.id}, Cancelled: true})
			return true, s.end(tx, r, outcome.Cancelled, false)
		}
		if s.Delivery == engine.AtMostOnce {
			tx.write(r).claimed = s.planted != noClaim
		}
		return true, nil
	})
	for _, miss := range missed {
		refused = append(refused, statement.Unclaimed{Miss: miss})
	}
	return refused, err
}

func (s statements) live(rows []*row) (live []statement.Live) {
	for _, r := range rows {
		live = append(live, statement.Live{ID: r.id, DueAt: statement.Timestamptz(r.due), Token: r.token, LeasedUntil: statement.Timestamptz(r.until), Suspect: s.suspect(r)})
	}
	return live
}

func (s statements) Sweep(ctx context.Context, _ statement.DB, a statement.Sweep) ([]statement.Live, error) {
	tx := transactionOf(ctx)
	if s.planted == noSweeps {
		return nil, nil
	}
	return s.live(s.inSpan(tx, a.Span)), nil
}

func (s statements) Recheck(ctx context.Context, _ statement.DB, a statement.Recheck) ([]statement.Live, error) {
	tx := transactionOf(ctx)
	return s.live(tx.rows(s.shard, func(r *row) bool { return s.leasable(r) && slices.Contains(a.IDs, r.id) })), nil
}

func (s statements) spent(tx *transaction, groups []int64) ([]int64, error) {
	return slices.DeleteFunc(slices.Clone(groups), func(group int64) bool {
		return s.planted != noMembers && len(tx.rows(s.shard, func(r *row) bool { return r.group == group && queued(r) })) > 0
	}), nil
}

func (s statements) States(ctx context.Context, _ statement.DB, ids []int64) (states []statement.Standing, _ error) {
	for _, id := range ids {
		states = append(states, statement.Standing{ID: id, State: string(transactionOf(ctx).byID(id).state)})
	}
	return states, nil
}
