package main

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// traffic is workers that are running, and the times of the messages that a scenario sends them.
type traffic struct {
	producer
	// sent is when each message's enqueue was called, committed when that returned,
	// and started and finished are of its first and its last attempt.
	sent, committed, started, finished []time.Time
	left                               atomic.Int64
	all                                chan struct{} // closed once each has succeeded
}

// withTraffic starts workers, each with a pool of its own, and calls send once they are idle.
// It returns when the n messages that send enqueues have succeeded, and that is committed.
func (l *lab) withTraffic(ctx context.Context, s system, workers, slots, n int, work handler, send func(context.Context, *traffic) error) (*traffic, error) {
	t := &traffic{all: make(chan struct{})}
	for _, times := range []*[]time.Time{&t.sent, &t.committed, &t.started, &t.finished} {
		*times = make([]time.Time, n)
	}
	t.left.Store(int64(n))
	var err error
	if t.producer, err = s.producer(l.pool); err != nil {
		return nil, err
	}
	group, failed := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(failed)
	defer stop()
	for i := range workers {
		group.Go(func() error {
			pool, err := l.connect(ctx)
			if err != nil {
				return err
			}
			return s.serve(running, pool, (slots+i)/workers, t.timing(work))
		})
	}
	group.Go(func() error {
		defer stop()
		time.Sleep(l.span(2 * time.Second))
		if err := send(running, t); err != nil {
			return err
		}
		return t.wait(running)
	})
	return t, cmp.Or(group.Wait(), l.expect(ctx, 0, s.unfinished))
}

func (t *traffic) timing(work handler) handler {
	return func(ctx context.Context, n int64, attempt int) error {
		if attempt == 1 {
			t.started[n] = time.Now()
		}
		err := work(ctx, n, attempt)
		if t.finished[n] = time.Now(); err == nil && t.left.Add(-1) == 0 {
			close(t.all)
		}
		return err
	}
}

func (t *traffic) wait(ctx context.Context) error {
	select {
	case <-t.all:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enqueue sends count messages in one call.
func (t *traffic) enqueue(ctx context.Context, from, count int) (err error) {
	sent := time.Now()
	if count == 1 {
		err = t.one(ctx, int64(from))
	} else {
		err = t.many(ctx, from, count)
	}
	for committed, i := time.Now(), from; i < from+count; i++ {
		t.sent[i], t.committed[i] = sent, committed
	}
	return err
}

// pace sends all of the messages, count in each call and a call in each gap, however long the calls take.
func (t *traffic) pace(ctx context.Context, count int, gap time.Duration) error {
	var calls errgroup.Group
	for began, i := time.Now(), 0; i*count < len(t.sent) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * gap)))
		calls.Go(func() error { return t.enqueue(ctx, i*count, count) })
	}
	return calls.Wait()
}

// waits are the milliseconds from commit to handler of some messages. A handler can begin before its producer hears of the commit.
func (t *traffic) waits(from, to int) []float64 {
	return numbered(from, to-from, func(n int64) float64 { return max(0, milliseconds(t.started[n].Sub(t.committed[n]))) })
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func sleeping(d time.Duration) handler {
	return func(context.Context, int64, int) error {
		time.Sleep(d)
		return nil
	}
}
