package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/pace"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/sqlstate"
)

const (
	// groupGap is the least time between two looks at groups whose members are finishing.
	groupGap = 50 * time.Millisecond
	// groupPage is how many sealed groups are looked at in a second besides.
	groupPage = 500
)

// followState is for what follows from a message's end: waking the queue that
// gets its follow-up, and completing its group.
type followState struct {
	notify   bool
	notifyAt time.Time

	touched  map[int64]bool // groups of which a member has finished since the last look
	inFlight bool
	lookAt   time.Time
	pageAt   time.Time
	after    int64
	kind     trip.Kind
}

// ended takes in a job whose end is committed.
func (r *runner[M]) ended(j *job[M]) {
	s := &r.follows
	s.notify = r.Options.OnFinish != "" && r.worker.Channel != ""
	if j.group != 0 {
		if s.touched == nil {
			s.touched = map[int64]bool{}
		}
		s.touched[j.group] = true
	}
}

func (r *runner[M]) follow() {
	s := &r.follows
	if s.notify && r.due(s.notifyAt) {
		s.notify, s.notifyAt = false, r.now.Add(pace.NotifyGap)
		args := gen.NotifyParams{Channel: r.worker.Channel, Name: r.Options.OnFinish}
		notify := func(ctx context.Context, db statement.DB) error { return gen.New(db).Notify(ctx, args) }
		r.send(r.running, notifying, []trip.Step{notify}, func(trip.Report, error) {})
	}
	if !r.Options.Groups || s.inFlight {
		return
	}
	// Members are looked for after their ends are committed, so whichever worker
	// commits last finds none. The pages are for a group that is sealed after
	// that, or whose last worker died in between.
	paging := r.due(s.pageAt)
	if !paging && (len(s.touched) == 0 || !r.due(s.lookAt)) {
		return
	}
	touched, after := slices.Collect(maps.Keys(s.touched)), s.after
	s.touched, s.inFlight = nil, true
	r.background(func() func() {
		page, err := r.completeGroups(touched, paging, after)
		return func() {
			if s.inFlight, s.lookAt = false, r.now.Add(groupGap); paging {
				if s.pageAt, s.after = r.now.Add(time.Second), 0; len(page) == groupPage {
					s.after = page[groupPage-1]
				}
			}
			if r.running.Err() == nil && (paging || err != nil) {
				r.report(completing, r.actions.of(completing, nil), err)
			}
		}
	})
}

// completeGroups completes those that it can of the touched groups and of one page of sealed ones.
func (r *runner[M]) completeGroups(touched []int64, paging bool, after int64) (page []int64, err error) {
	ctx, conns, kind := r.running, r.worker.conns, &r.follows.kind
	var sealed, spent []int64
	steps := []trip.Step{func(ctx context.Context, db statement.DB) (err error) {
		sealed, err = gen.New(db).SealedAmong(ctx, gen.SealedAmongParams{Ids: touched})
		return err
	}}
	if paging {
		steps = append(steps, func(ctx context.Context, db statement.DB) (err error) {
			page, err = gen.New(db).SealedAfter(ctx, gen.SealedAfterParams{Namespace: r.worker.Namespace, Name: r.Name, After: after, Most: groupPage})
			return err
		})
	}
	if _, err := conns.Run(ctx, kind, steps...); err != nil || len(sealed)+len(page) == 0 {
		return nil, err
	}
	// Only now, when no member can join any more, does it mean something that none is left.
	if _, err := conns.Run(ctx, kind, trip.Call(r.Shards[0].Statements.Spent, append(sealed, page...), &spent)); err != nil {
		return page, err
	}
	for _, group := range spent {
		if failed := conns.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return r.completeGroup(ctx, tx, group) }); failed != nil {
			if err = fmt.Errorf("group %d: %w", group, failed); sqlstate.Code(failed) == "" && !errors.Is(failed, errNotRestorable) {
				break
			}
		}
	}
	return page, err
}

var errNotRestorable = errors.New("its completion cannot be enqueued")

func (r *runner[M]) completeGroup(ctx context.Context, tx pgx.Tx, group int64) error {
	taken, err := gen.New(tx).TakeGroup(ctx, gen.TakeGroupParams{ID: group})
	if err != nil || len(taken) == 0 {
		return err
	}
	restore := r.worker.Restorers[taken[0].ThenQueue]
	if restore == nil {
		return fmt.Errorf("%w: this code does not know the queue %q", errNotRestorable, taken[0].ThenQueue)
	}
	if err := restore(ctx, tx, []byte(taken[0].ThenMessage), time.Time{}); err != nil {
		return fmt.Errorf("%w: %w", errNotRestorable, err)
	}
	return nil
}
