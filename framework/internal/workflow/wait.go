package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/store/step"
)

// longestWait keeps a deadline within what both clocks can hold.
const longestWait = 100 * 365 * 24 * time.Hour

// inbox holds a run's signals.
type inbox struct {
	all    map[signal]*step.Stored
	unread []*step.Stored // oldest first
	read   int            // bytes
}

type signal struct {
	name string
	nth  int32
}

func newInbox(rows []step.Stored) inbox {
	in, took := inbox{all: map[signal]*step.Stored{}}, map[signal]bool{}
	for _, row := range rows {
		took[signal{row.Name, row.Took}] = true
	}
	for i := range rows {
		if row := &rows[i]; row.State == step.Sent {
			if in.all[signal{row.Name, row.Nth}] = row; took[signal{row.Name, row.Nth}] {
				in.read += len(row.Value)
			} else {
				in.unread = append(in.unread, row)
			}
		}
	}
	slices.SortFunc(in.unread, func(a, b *step.Stored) int { return cmp.Compare(a.Nth, b.Nth) })
	return in
}

// next takes the oldest unread signal of the call's name, or gives nil.
func (c *call) next() *step.Stored {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.signals.unread, func(s *step.Stored) bool { return s.Name == c.name })
	if i < 0 {
		return nil
	}
	got := c.signals.unread[i]
	c.signals.unread, c.bytes = slices.Delete(c.signals.unread, i, i+1), c.bytes+len(got.Value)
	return got
}

// wait suspends the run, unless its deadline had passed when it was leased. Only then is it certain that no signal came in time.
func (c *call) wait(d time.Duration) error {
	left := min(d, longestWait)
	if c.stored.State == step.Waits {
		left = time.Duration(c.stored.Left * float64(time.Second))
	}
	if left <= 0 {
		return nil
	}
	since := c.message.Lease.Began
	if c.stored.State != step.Waits {
		row := c.row(step.Waits, "")
		row.Wait = left
		if err := c.write(row); err != nil {
			return err
		}
		since = time.Now()
	}
	return c.suspend(max(left-time.Since(since), time.Microsecond))
}

func (c *call) suspend(d time.Duration) error {
	return c.halt(&outcome.Request{Kind: outcome.Suspend, Delay: d, Awaits: c.name})
}

// Sleep returns nil once a timer has run out.
func (r Run) Sleep(ctx context.Context, name string, d time.Duration) error {
	c, err := r.enter(ctx, name, false)
	if err != nil {
		return err
	}
	defer c.leave()
	if c.stored.State.Final() {
		return nil
	}
	if err := c.wait(d); err != nil || c.stored.State == step.Waits { // whose deadline says that it has finished
		return err
	}
	return c.write(c.row(step.Done, ""))
}

// Await gives the value of a signal.
func (r Run) Await(ctx context.Context, name string, timeout time.Duration) (value string, err error) {
	c, err := r.enter(ctx, name, false)
	if err != nil {
		return "", err
	}
	defer c.leave()
	if got := c.signals.all[signal{name, c.stored.Took}]; got != nil {
		return string(got.Value), nil
	}
	if !c.stored.State.Final() {
		if got := c.next(); got != nil {
			row := c.row(step.Done, "")
			row.Took = got.Nth
			return string(got.Value), c.write(row)
		}
		if err = c.wait(timeout); err == nil {
			err = c.write(c.row(step.Over, ""))
		}
	}
	return "", cmp.Or(err, fmt.Errorf("%s: %w", c.id, ErrWaitOver))
}
