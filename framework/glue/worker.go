package glue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/tell"
	"github.com/qgen-go/qgen/framework/internal/nodes"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Project names a project in its database.
type Project struct {
	Namespace string
	Channel   string // for notifications
}

// NewWorker checks config against the project's queues, and returns their worker.
func NewWorker(pool *pgxpool.Pool, project Project, config framework.Config, bindings ...Binding) (*framework.Worker, error) {
	errs := checkConfig(config, bindings)
	if pool == nil {
		errs = append(errs, errors.New("the pool is nil"))
	}
	var served []*engine.Queue
	restorers := map[string]engine.Restorer{}
	for _, b := range bindings {
		restorers[b.queue.Name] = b.restorer(!config.PollOnly)
		switch {
		case len(config.Queues) > 0 && !slices.Contains(config.Queues, b.queue.Name):
		case b.handle == nil:
			errs = append(errs, fmt.Errorf("queue %s has no handler; set Handlers.%s, or name in Config.Queues only the queues that this worker serves", b.queue.Name, b.field))
		default:
			served = append(served, b.serve(pool, config))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("qgen: %w", err)
	}
	settings := engine.Settings{
		Namespace:    project.Namespace,
		Restorers:    restorers,
		Log:          cmp.Or(config.Logger, slog.Default()),
		PollInterval: cmp.Or(config.PollInterval, time.Second),
		DrainTimeout: cmp.Or(config.DrainTimeout, 10*time.Second),
		MaxConns:     cmp.Or(config.MaxConns, 8),
		MaxBytes:     cmp.Or(config.MaxBytes, engine.UsualMaxBytes),
		Concurrency:  config.Concurrency,
		OnOutcome:    onOutcome(config.OnOutcome),
		Nodes:        (*nodes.Options)(config.Nodes),
	}
	if !config.PollOnly {
		settings.Channel = project.Channel
	}
	return (*framework.Worker)(engine.New(pool, settings, served)), nil
}

// onOutcome returns nil if hear is.
func onOutcome(hear func(context.Context, framework.Outcome)) func(context.Context, tell.Outcome) {
	if hear == nil {
		return nil
	}
	return func(ctx context.Context, o tell.Outcome) {
		hear(ctx, framework.Outcome{
			Queue: o.Queue, ID: o.ID, Message: messageOf(&ledger.Message{Job: ledger.Job{Body: o.Body}}),
			Attempt: o.Attempt, Err: o.Err, Stack: o.Stack, State: framework.State(o.State),
		})
	}
}

var levels = []pgx.TxIsoLevel{"", pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable}

func checkConfig(config framework.Config, bindings []Binding) (errs []error) {
	names := Map(bindings, func(b *Binding) string { return b.queue.Name })
	known := func(field, name string) {
		if !slices.Contains(names, name) {
			errs = append(errs, fmt.Errorf("%q in Config.%s is not one of the queues: %s", name, field, strings.Join(names, ", ")))
		}
	}
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format+"; leave it zero for the default", args...))
		}
	}
	for _, name := range config.Queues {
		known("Queues", name)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Overrides)) {
		known("Overrides", name)
		override := config.Overrides[name]
		require(override.Concurrency >= 0, "Config.Overrides[%q].Concurrency is negative", name)
		require(override.ClaimGroup >= 0, "Config.Overrides[%q].ClaimGroup is negative", name)
		require(slices.Contains(levels, override.Isolation), "Config.Overrides[%q].Isolation is %q, and must be one of %q", name, override.Isolation, levels[1:])
	}
	for i, middleware := range config.Middleware {
		if middleware == nil {
			errs = append(errs, fmt.Errorf("Config.Middleware[%d] is nil", i))
		}
	}
	require(config.Concurrency >= 0, "Config.Concurrency is negative")
	// Below a millisecond, the unit has surely been left out.
	require(config.DrainTimeout == 0 || config.DrainTimeout >= time.Millisecond, "Config.DrainTimeout is %s, and must be at least 1ms", config.DrainTimeout)
	require(config.PollInterval == 0 || config.PollInterval >= time.Millisecond, "Config.PollInterval is %s, and must be at least 1ms", config.PollInterval)
	require(config.MaxConns == 0 || config.MaxConns >= trip.MinConns, "Config.MaxConns is %d, and must be at least %d", config.MaxConns, trip.MinConns)
	if n := config.Nodes; n != nil {
		require(n.MaxConns == 0 || n.MaxConns >= trip.MinConns, "Config.Nodes.MaxConns is %d, and must be at least %d", n.MaxConns, trip.MinConns)
	}
	require(config.MaxBytes == 0 || config.MaxBytes >= 1<<20, "Config.MaxBytes is %d, and must be at least 1 MiB", config.MaxBytes)
	return errs
}
