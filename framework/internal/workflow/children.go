package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/store/step"
)

// joinWait is when a run that waits for children is due if nothing wakes it. It then only looks again.
const joinWait = 24 * time.Hour

// spawnResult is the result of the step that enqueues children.
type spawnResult struct {
	Count int `json:"count,string"`
}

// Spawn enqueues so many children, unless an earlier attempt has.
func (r Run) Spawn(ctx context.Context, queue string, count int, add Enqueue) error {
	value, err := r.Step(ctx, queue, step.Transactional, func(ctx context.Context, tx pgx.Tx) (string, error) {
		if count > step.MostChildren {
			return "", fail("%d children are past the limit of %d in one call; spawn them in parts, each with a key", count, step.MostChildren)
		}
		return `{"count":"` + strconv.Itoa(count) + `"}`, r.flow.Store.Spawn(ctx, tx, statement.Brood{Run: r.message.ID, Name: queue, Key: r.key}, add)
	})
	if err != nil {
		return err
	}
	var spawned spawnResult
	if err := json.Unmarshal([]byte(value), &spawned); err != nil {
		return r.Unfit(queue, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spawned == nil {
		r.spawned = map[id]int{}
	}
	r.spawned[id{queue, r.key}] = spawned.Count
	return nil
}

// Join gives the ends of those children. It stores nothing, as their ends never change.
func (r Run) Join(ctx context.Context, queue string) ([]statement.ChildEnd, error) {
	c, err := r.enter(ctx, queue, true)
	if err != nil {
		return nil, err
	}
	defer c.leave()
	r.mu.Lock()
	count, spawned := r.spawned[c.id]
	r.mu.Unlock()
	if !spawned {
		return nil, c.halt(fail("the run joins %s before it has spawned them; call Spawn first, with the same key", c.id))
	}
	if count == 0 {
		return nil, nil
	}
	ends, err := c.flow.Store.Ends(ctx, statement.Brood{Run: c.message.ID, Name: queue, Key: c.key})
	switch {
	case err != nil:
		return nil, c.halt(fmt.Errorf("the ends of the children %s cannot be read: %w", c.id, err))
	case len(ends) == 0:
		return nil, c.suspend(joinWait)
	}
	return ends, nil
}
