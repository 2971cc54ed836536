package main

import (
	"context"
	"slices"
	"time"
)

func burstsScenario() scenario {
	const size, gap = 100, 250 * time.Millisecond
	return scenario{"bursts", "bursts of 100 every 250 ms for 5 s, 32 slots, 50 ms handler; from a burst's enqueue to its last handler's end",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			bursts := int(l.span(5*time.Second) / gap)
			t, err := l.withTraffic(ctx, s, 1, 32, bursts*size, sleeping(50*time.Millisecond), func(ctx context.Context, t *traffic) error {
				return t.pace(ctx, size, gap)
			})
			if err != nil {
				return nil, err
			}
			took := numbered(0, bursts, func(i int64) float64 { return t.took(int(i)*size, size) })
			return []figure{{"median ms", quantile(took, 0.5)}, {"longest ms", quantile(took, 1)}}, nil
		}, append([]system{qgen}, rivers...)...)}
}

// took is the milliseconds from when some messages were sent until the last was handled.
func (t *traffic) took(from, count int) float64 {
	return milliseconds(slices.MaxFunc(t.finished[from:from+count], time.Time.Compare).Sub(t.sent[from]))
}

func waveScenario() scenario {
	const n, slots, work = 450, 20, 14 * time.Millisecond
	return scenario{"at-once", "450 messages at once, 14 ms handler, 2 workers of 10 slots",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			size := max(slots, l.size(n))
			t, err := l.withTraffic(ctx, s, 2, slots, size, sleeping(work), func(ctx context.Context, t *traffic) error { return t.enqueue(ctx, 0, size) })
			if err != nil {
				return nil, err
			}
			// The handlers alone need so many rounds, each as long as a sleep really takes.
			lengths := numbered(0, size, func(i int64) float64 { return milliseconds(t.finished[i].Sub(t.started[i])) })
			alone := float64((size+slots-1)/slots) * quantile(lengths, 0.5)
			return []figure{{"ms", t.took(0, size)}, {"times the handlers alone", t.took(0, size) / alone}}, nil
		}, append([]system{qgen}, rivers...)...)}
}

func wakeScenario() scenario {
	const gap = 310 * time.Millisecond
	return scenario{"wake", "one message on an idle queue, 30 times",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			n := l.size(30)
			t, err := l.withTraffic(ctx, s, 1, 100, n, sleeping(0), func(ctx context.Context, t *traffic) error { return t.pace(ctx, 1, gap) })
			if err != nil {
				return nil, err
			}
			whole := numbered(0, n, func(i int64) float64 { return milliseconds(t.started[i].Sub(t.sent[i])) })
			return []figure{{"median ms from commit", quantile(t.waits(0, n), 0.5)}, {"median ms from the call", quantile(whole, 0.5)}}, nil
		}, qgen, riverDefault)}
}
