package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

func steadyScenario(workers int) scenario {
	const gap = time.Second / 400
	return scenario{fmt.Sprint("steady-", workers), fmt.Sprintf("400/s for 15 s, a transaction each; 50 ms handler; 256 slots over %d workers", workers),
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			// The first third is for the workers to connect and find their pace.
			length := l.span(15 * time.Second)
			n, warm := int(length/gap), make(chan time.Duration, 1)
			var cpu time.Duration
			t, err := l.withTraffic(ctx, s, workers, 256, n, sleeping(50*time.Millisecond), func(ctx context.Context, t *traffic) error {
				time.AfterFunc(length/3, func() { warm <- serverCPU(l.Postmaster) })
				err := t.pace(ctx, 1, gap)
				cpu = serverCPU(l.Postmaster) - <-warm
				return err
			})
			if err != nil {
				return nil, err
			}
			waits := t.waits(n/3, n)
			return []figure{
				{"database µs each", float64(cpu.Microseconds()) / float64(len(waits))},
				{"median wait ms", quantile(waits, 0.5)}, {"p99 wait ms", quantile(waits, 0.99)},
			}, nil
		}, qgen, riverDefault)}
}

func soakScenario() scenario {
	return scenario{"soak", "2,000/s for 10 minutes with an old snapshot open; one in 100 fails once, and one in 2,000 takes 45 s", each(soak, qgen)}
}

func soak(ctx context.Context, l *lab, s system) ([]figure, error) {
	const perCall, gap, parts = 10, 5 * time.Millisecond, 10
	length := l.span(10 * time.Minute)
	n := perCall * int(length/gap)
	if err := l.holdSnapshot(ctx); err != nil {
		return nil, err
	}
	var cpu [parts + 1]time.Duration
	work := func(_ context.Context, n int64, attempt int) error {
		switch {
		case n%100 == 1 && attempt == 1 && !l.Quick:
			return errors.New("the first attempt fails")
		case n%2000 == 0:
			time.Sleep(l.span(45 * time.Second)) // longer than the lease
		}
		return nil
	}
	var ended time.Time
	t, err := l.withTraffic(ctx, s, 1, drainSlots, n, work, func(ctx context.Context, t *traffic) error {
		sending := make(chan error)
		go func() { sending <- t.pace(ctx, perCall, gap) }()
		for began, i := time.Now(), 0; i <= parts && ctx.Err() == nil; i++ {
			time.Sleep(time.Until(began.Add(length * time.Duration(i) / parts)))
			cpu[i], ended = serverCPU(l.Postmaster), time.Now()
		}
		return <-sending
	})
	if err != nil {
		return nil, err
	}
	backlog := 0
	for i, started := range t.started {
		if t.committed[i].Before(ended) && started.After(ended) {
			backlog++
		}
	}
	figures := []figure{{"waiting at the end", float64(backlog)}}
	for i := range parts {
		figures = append(figures,
			figure{fmt.Sprint("p99 wait ms in minute ", i+1), quantile(t.waits(i*n/parts, (i+1)*n/parts), 0.99)},
			figure{fmt.Sprint("database µs each in minute ", i+1), float64((cpu[i+1] - cpu[i]).Microseconds()) / float64(n/parts)})
	}
	return figures, nil
}
