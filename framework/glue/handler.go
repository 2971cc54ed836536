package glue

import (
	"cmp"
	"context"
	"slices"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
)

// Binding is a queue and its handler, if it has one.
type Binding struct {
	name, field string
	serve       func(framework.Config) engine.Served
}

// Handle binds a queue to the handler in the named field of Handlers, and the method to call on it.
func Handle[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, *framework.Job[M]) error) Binding {
	b := Binding{name: q.Name, field: field}
	if none := new(H); handler == *none {
		return b
	}
	b.serve = func(config framework.Config) engine.Served {
		served := &engine.Queue[M]{Name: q.Name, Version: q.Version, Options: q.Options, Statements: q.Worker}
		served.Options.Concurrency = cmp.Or(config.Overrides[q.Name].Concurrency, q.Options.Concurrency)
		middleware := slices.Clone(config.Middleware)
		served.Handle = func(ctx context.Context, m *engine.Message[M]) error {
			job := &framework.Job[M]{Message: m.Body, ID: m.ID, Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt}
			if len(middleware) == 0 {
				return method(handler, ctx, job)
			}
			call := framework.Call{Queue: q.Name, Jobs: []framework.JobInfo{{ID: m.ID, Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt}}}
			return through(ctx, middleware, call, func(ctx context.Context) error { return method(handler, ctx, job) })
		}
		return served
	}
	return b
}

func through(ctx context.Context, middleware []framework.Middleware, call framework.Call, handle func(context.Context) error) error {
	if len(middleware) == 0 {
		return handle(ctx)
	}
	return middleware[0](ctx, call, func(ctx context.Context) error { return through(ctx, middleware[1:], call, handle) })
}
