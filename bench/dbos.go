package main

import (
	"context"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"golang.org/x/sync/errgroup"
)

func addInSteps(ctx dbos.Context, steps int) (sum int64, err error) {
	for i := 0; i < steps && err == nil; i++ {
		sum, err = dbos.RunAsStep(ctx, func(context.Context) (int64, error) { return sum + 1, nil })
	}
	return sum, err
}

// dbosRuns has so many callers each start a run in their own process, which is DBOS's quickest way, and wait for it.
// It has DBOS's own 20 connections, unless connections is set.
func dbosRuns(runs, steps, callers int, connections string) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		address, err := url.Parse(l.URL)
		if err != nil {
			return nil, err
		}
		query := address.Query()
		if address.Path = "/" + l.Database; connections != "" {
			query.Set("pool_max_conns", connections)
		}
		address.RawQuery = query.Encode()
		app, err := dbos.NewContext(ctx, dbos.Config{AppName: "bench", DatabaseURL: address.String(), Logger: quiet})
		if err != nil {
			return nil, err
		}
		dbos.RegisterWorkflow(app, addInSteps)
		if err := dbos.Launch(app); err != nil {
			return nil, err
		}
		defer func() { _ = dbos.Shutdown(app, time.Second) }() // its runs have all ended
		runs, steps := l.runsAndSteps(runs, steps)
		return asRuns(runs, steps)(l.timed(ctx, runs, func() error {
			var started atomic.Int64
			var group errgroup.Group
			for range callers {
				group.Go(func() error {
					for started.Add(1) <= int64(runs) {
						handle, err := dbos.RunWorkflow(app, addInSteps, steps)
						if err == nil {
							_, err = handle.GetResult()
						}
						if err != nil {
							return err
						}
					}
					return nil
				})
			}
			return group.Wait()
		}))
	}
}
