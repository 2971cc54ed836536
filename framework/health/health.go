// Package health answers a platform's probes about a worker.
//
//	mux.Handle("GET /livez", health.Live(worker))
//	mux.Handle("GET /readyz", health.Ready(worker))
//
// Each answers 200 with "ok", or 503 with the reason. Neither asks the database,
// so probes can be frequent.
package health

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
)

// patience is how long a worker has to answer, unless the probe gives up first.
const patience = 5 * time.Second

// Live fails only if one of the worker's own goroutines does not answer, which a
// restart would mend. A database that is away, or a slow handler, does not fail it.
func Live(worker *framework.Worker) http.Handler {
	return probe(worker, func(engine.Status) error { return nil })
}

// Ready succeeds while the worker is live and working: it has started, is not
// draining, reached the database with its last report, which it sends every 5 s,
// and has no queue that it stopped because of the schema. A paused queue does not fail it.
func Ready(worker *framework.Worker) http.Handler { return probe(worker, readiness) }

func readiness(status engine.Status) error {
	switch {
	case status.Phase == engine.Idle:
		return errors.New("the worker is not running")
	case status.Phase == engine.Starting:
		return errors.New("the worker is waiting for the database")
	case status.Phase == engine.Stopping:
		return errors.New("the worker is draining")
	case status.Unreachable != nil:
		// The error names hosts and roles, and a probe has no login.
		return errors.New("the worker cannot reach the database; its log says why")
	}
	var errs []error
	for _, q := range status.Queues {
		if q.Stopped != "" {
			errs = append(errs, fmt.Errorf("queue %s is stopped: %s", q.Queue, q.Stopped))
		}
	}
	return errors.Join(errs...)
}

func probe(worker *framework.Worker, judge func(engine.Status) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		status, err := (*engine.Worker)(worker).Status(ctx)
		if err == nil {
			err = judge(status)
		}
		w.Header().Set("Cache-Control", "no-store")
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}
