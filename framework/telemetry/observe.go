package telemetry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
)

// patience is the longest that a collection waits for the worker, and for the database.
const patience = 2 * time.Second

// Observe reports what worker does each time that metrics are collected, until
// stop is called. It costs a message nothing. A figure that cannot be read is
// left out, and the reason goes to [otel.Handle].
func (t *Telemetry) Observe(worker *framework.Worker) (stop func(), err error) {
	if worker == nil {
		return nil, errors.New("qgen: the worker to observe is nil; make it with NewWorker first")
	}
	w, set := (*engine.Worker)(worker), &instruments{meter: t.meter}
	sources := []source{workerSource(set, w)}
	release := func() {}
	if t.pool != nil {
		cache := newCache((&database{pool: t.pool, namespace: w.Namespace(), queues: w.Queues()}).read)
		sources, release = append(sources, databaseSource(set, w.Namespace(), cache)), cache.close
	}
	var registration metric.Registration
	if set.err == nil {
		registration, set.err = t.meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
			for _, observe := range sources {
				ctx, cancel := context.WithTimeout(ctx, patience)
				// Returned, an error would have some readers drop every other metric.
				if err := observe(ctx, o); err != nil {
					otel.Handle(fmt.Errorf("qgen: some metrics are left out: %w", err))
				}
				cancel()
			}
			return nil
		}, set.all...)
	}
	if set.err != nil {
		release()
		return nil, fmt.Errorf("qgen: the meter provider refuses an instrument: %w", set.err)
	}
	return sync.OnceFunc(func() {
		release()
		if err := registration.Unregister(); err != nil {
			otel.Handle(err)
		}
	}), nil
}

// source observes some instruments.
type source func(context.Context, metric.Observer) error

// instruments makes observed instruments, and gathers them and their errors.
type instruments struct {
	meter metric.Meter
	all   []metric.Observable
	err   error
}

func (s *instruments) counter(name, unit, description string) metric.Float64Observable {
	return s.add(s.meter.Float64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(description)))
}

func (s *instruments) gauge(name, unit, description string) metric.Float64Observable {
	return s.add(s.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description)))
}

func (s *instruments) add(instrument metric.Float64Observable, err error) metric.Float64Observable {
	s.all, s.err = append(s.all, instrument), errors.Join(s.err, err)
	return instrument
}

// inQueue returns a function that observes values for one queue.
func inQueue(o metric.Observer, namespace, queue string) func(metric.Float64Observable, float64, ...attribute.KeyValue) {
	return func(instrument metric.Float64Observable, value float64, more ...attribute.KeyValue) {
		o.ObserveFloat64(instrument, value, metric.WithAttributes(append(more, namespaceKey.String(namespace), queueKey.String(queue))...))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
