package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/bench/gen"
)

func recoveryScenario() scenario {
	return scenario{"recovery", "a worker with 100 messages and a 3 s lease is killed; the time until another has finished them", []contender{
		{"qgen", recovery},
	}}
}

func recovery(ctx context.Context, l *lab) ([]figure, error) {
	const n = 100
	if l.Helper {
		return nil, work(ctx, l.pool, gen.BriefQueue, n, func(int64) {
			fmt.Println("started")
			select {}
		})
	}
	if err := l.fill(ctx, gen.BriefQueue, n); err != nil {
		return nil, err
	}
	helper := l.order
	helper.Helper = true
	doomed, err := helper.command(ctx)
	if err != nil {
		return nil, err
	}
	out, err := doomed.StdoutPipe()
	if err == nil {
		err = doomed.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines, started := bufio.NewScanner(out), 0; started < n; started++ {
		if !lines.Scan() {
			return nil, errors.New("the first worker ended early")
		}
	}
	killed := time.Now()
	_, _ = doomed.Process.Kill(), doomed.Wait()
	if err := work(ctx, l.pool, gen.BriefQueue, n, func(int64) {}); err != nil {
		return nil, err
	}
	return []figure{{"seconds", time.Since(killed).Seconds()}}, l.expect(ctx, 0, "SELECT count(*) FROM queue.brief")
}
