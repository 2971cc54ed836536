// Package mover takes jobs out of River's table and into queues, knowing only
// what the database says of both. It does not link River.
//
// A job is locked as River's own workers lock it, and its message is added in
// the transaction that removes it. So whoever dies, it is in exactly one place.
package mover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Options say what to move. Package fromriver documents them.
type Options struct {
	Schema       string
	Kinds        map[string]string
	Discarded    bool
	DropMetadata bool
	DryRun       bool
	Follow       bool
	// Progress gets the jobs moved so far. Trouble gets an error that Follow outlasts.
	Progress func(moved int64)
	Trouble  func(error)
}

// followPause is the least time between the passes of a mover that follows.
const followPause = 250 * time.Millisecond

type mover struct {
	Options
	db    txn.Pgx
	river riverTable
	tally tally
}

// Run moves jobs. Its report is of use with an error too.
func Run(ctx context.Context, pool *pgxpool.Pool, o Options) ([]Kind, error) {
	switch {
	case pool == nil:
		return nil, errors.New("the pool is nil")
	case o.DryRun && o.Follow:
		return nil, errors.New("a dry run moves nothing, and so cannot follow; choose one")
	}
	m := &mover{Options: o, db: txn.Pgx{Beginner: pool}, tally: tally{kinds: map[string]*Kind{}}}
	var err error
	if m.river, err = findRiver(ctx, m.db, o.Schema); err == nil {
		err = m.run(ctx)
	}
	return m.tally.report(), err
}

func (m *mover) run(ctx context.Context) error {
	// Jobs that come later are left, or a busy River would keep this going for ever.
	newest, err := m.river.newest(ctx, m.db)
	for before := int64(-1); err == nil && before < m.tally.moved; {
		before = m.tally.moved
		if err = m.pass(ctx, newest); m.DryRun || m.Follow {
			break
		}
	}
	if m.Follow && err == nil {
		m.follow(ctx)
	}
	if m.Follow && ctx.Err() != nil {
		return nil //nolint:nilerr // this is how following ends
	}
	return err
}

func (m *mover) follow(ctx context.Context) {
	for pause := followPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began, before := time.Now(), m.tally.moved
		newest, err := m.river.newest(ctx, m.db)
		if err == nil {
			err = m.pass(ctx, newest)
		}
		switch pause = followPause; {
		case err != nil && ctx.Err() == nil && m.Trouble != nil:
			m.Trouble(err)
			pause = time.Second
		case m.tally.moved == before: // many jobs that cannot move must not keep the database busy
			pause = max(pause, min(10*time.Since(began), time.Minute))
		}
	}
}

// pass looks once at each job up to an id. It reads the queues anew, so a migration can make a job fit.
func (m *mover) pass(ctx context.Context, newest int64) error {
	// In the order that River moves a job through them, so that none slips behind.
	states := []string{"scheduled", "retryable", "available"}
	if m.Discarded {
		states = append(states, discarded)
	}
	counts, err := m.river.census(ctx, m.db)
	if err != nil {
		return err
	}
	left := leftovers{}
	targets, err := m.route(ctx, counts)
	if err != nil {
		return err
	}
	for _, c := range counts {
		if t, asked := targets[c.kind]; asked && t.queue == nil {
			left.add(c.kind, Left{Reason: t.why, Count: c.count})
		} else if asked && !slices.Contains(states, c.state) {
			left.add(c.kind, Left{Reason: leftAlone[c.state], Count: c.count})
		}
	}
	for _, state := range states {
		w := walk{state: state, newest: newest, kinds: targets.kinds(), limit: firstBatch}
		for more := len(w.kinds) > 0; more; {
			if more, err = m.batch(ctx, &w, targets, left); err != nil {
				return fmt.Errorf("move %s jobs: %w", state, cmp.Or(ctx.Err(), err))
			}
		}
	}
	m.tally.passed(targets, left)
	return nil
}

var leftAlone = map[string]string{
	"running": "running in River",
	"pending": "pending in River",
	discarded: "discarded; --discarded moves those, as dead messages",
}
