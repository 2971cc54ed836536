package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

const (
	drainMessages = 200_000
	drainSlots    = 2000
)

func drainScenario() scenario {
	systems := append([]system{qgen, qgenUntuned, qgenRetaining, riverSystem("River, tuned to 1 ms", time.Millisecond)}, rivers...)
	backlog := func(ctx context.Context, l *lab, s system) ([]figure, error) { return drain(s.backlog)(ctx, l, s) }
	return scenario{"drain", "a backlog of no-op messages that lasts 10 s or more, one worker of 2,000 slots", append(each(backlog, systems...), graphileContenders(drainGraphile)...)}
}

func longDrainScenario() scenario {
	return scenario{"long-drain", "2,000,000 no-op messages, beside 200,000", []contender{
		{"qgen", each(drain(10*drainMessages), qgen)[0].run},
		{"qgen, 200,000", each(drain(drainMessages), qgen)[0].run},
	}}
}

func oldSnapshotScenario() scenario {
	return scenario{"old-snapshot", "1,000,000 no-op messages, with an old snapshot open", each(drainBehindSnapshot(1_000_000), append([]system{qgen}, rivers...)...)}
}

func delayedScenario() scenario {
	behind := func(ctx context.Context, l *lab, s system) ([]figure, error) {
		if _, err := l.pool.Exec(ctx, "INSERT INTO queue.task (n, q_due_at) SELECT -1, now() + interval '1 day' FROM generate_series(1, $1::bigint)", l.size(1_000_000)); err != nil {
			return nil, err
		}
		return drain(drainMessages)(ctx, l, s)
	}
	return scenario{"delayed", "200,000 no-op messages, enqueued after 1,000,000 that are due tomorrow", []contender{
		{"qgen", each(behind, qgen)[0].run},
		{"qgen, none delayed", each(drain(drainMessages), qgen)[0].run},
	}}
}

func drain(messages int) func(context.Context, *lab, system) ([]figure, error) {
	return func(ctx context.Context, l *lab, s system) ([]figure, error) {
		n := l.size(messages)
		if err := s.fill(ctx, l.pool, n); err != nil {
			return nil, err
		}
		figures, _, err := l.drain(ctx, s, n)
		return figures, err
	}
}

// drain works n messages that are there, and also gives the rate of each tenth.
func (l *lab) drain(ctx context.Context, s system, n int) (figures, tenths []figure, err error) {
	var marks [11]time.Time
	figures, err = l.timed(ctx, n, func() error {
		running, stop := context.WithCancel(ctx)
		defer stop()
		var calls atomic.Int64
		marks[0] = time.Now()
		return s.serve(running, l.pool, drainSlots, func(context.Context, int64, int) error {
			if called := int(calls.Add(1)); called%(n/10) == 0 && called <= n {
				if marks[called/(n/10)] = time.Now(); called == n {
					stop()
				}
			}
			return nil
		})
	})
	for i := range 10 {
		tenths = append(tenths, figure{tenth(i + 1), float64(n/10) / max(marks[i+1].Sub(marks[i]), time.Microsecond).Seconds()})
	}
	return figures, tenths, cmp.Or(err, l.expect(ctx, 0, s.unfinished))
}

func tenth(i int) string { return fmt.Sprintf("messages/s in tenth %d", i) }

func drainBehindSnapshot(messages int) func(context.Context, *lab, system) ([]figure, error) {
	return func(ctx context.Context, l *lab, s system) ([]figure, error) {
		n := l.size(messages)
		if err := cmp.Or(s.fill(ctx, l.pool, n), l.holdSnapshot(ctx)); err != nil {
			return nil, err
		}
		figures, tenths, err := l.drain(ctx, s, n)
		return append(figures, tenths...), err
	}
}

func largeScenario() scenario {
	return scenario{"large", "10,000 no-op messages of 64 kB, one worker of 2,000 slots", each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
		const chunk = 50
		n, noise := l.size(10_000), make([]byte, 48_000)
		_, _ = rand.Read(noise) // it never fails, and nothing compresses it
		body := base64.StdEncoding.EncodeToString(noise)
		client, err := river.NewClient(riverpgxv5.New(l.pool), &river.Config{Logger: quiet})
		for from := 0; from < n && err == nil; from += chunk {
			if s.name == qgenLarge.name {
				_, err = gen.NewClient(l.pool).Large.EnqueueMany(ctx, numbered(from, chunk, func(n int64) gen.LargeParams { return gen.LargeParams{N: n, Body: body} }))
			} else {
				_, err = client.InsertManyFast(ctx, numbered(from, chunk, func(n int64) river.InsertManyParams {
					return river.InsertManyParams{Args: riverTask{n, body}}
				}))
			}
		}
		if err != nil {
			return nil, err
		}
		figures, _, err := l.drain(ctx, s, n)
		return figures, err
	}, append([]system{qgenLarge}, rivers...)...)}
}

func (h handler) HandleLarge(ctx context.Context, job *framework.Job[gen.Large]) error {
	return h(ctx, job.Message.N, job.Attempt)
}

var qgenLarge = system{
	name: "qgen", migrate: gen.Migrate, unfinished: "SELECT count(*) FROM queue.large",
	serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
		return serveWith(ctx, pool, gen.LargeQueue, withSlots(slots), gen.Handlers{Large: handle})
	},
}
