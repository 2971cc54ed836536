//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// An injector causes a fault, and returns when that has ended. If it has to prepare, it moves the fault's beginning.
type injector func(*run, context.Context, *verdict.Fault) error

var injectors = map[string]injector{
	"kill":         (*run).kill,
	"kill-callers": (*run).killCrowd,
	"terminate":    (*run).terminate,
	"freeze":       (*run).freeze,
	"restart":      (*run).restart,
	"crash":        (*run).crash,
	"end-backends": (*run).endBackends,
	"failover":     (*run).failover,
	"read-only":    (*run).readOnly,
	"delay":        (*run).delay,
	"reset":        (*run).reset,
	"silence":      (*run).silence,
	"swallow":      (*run).swallow,
	"pool":         (*run).exhaustPool,
	"server-full":  (*run).fillServer,
	"old-snapshot": holding("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM queue.plain"),
	"long-writer":  holding("BEGIN; INSERT INTO queue.plain (n, ms) VALUES (-1, 0)"),
	"migration":    (*run).migrate,
}

// between is a random time between two lengths, in seconds, and last waits for so long.
func (r *run) between(least, most float64) time.Duration {
	return time.Duration((least + r.random.Float64()*(most-least)) * float64(time.Second))
}

func (r *run) last(least, most float64) { time.Sleep(r.between(least, most)) }

// mortal picks the place of a worker that may be replaced.
func (r *run) mortal() int { return 1 + r.random.IntN(len(r.fleet.workers)-1) }

func (r *run) kill(_ context.Context, f *verdict.Fault) error {
	place := r.mortal()
	f.Process, f.Killed = r.fleet.workers[place].number, true
	_ = r.fleet.workers[place].end(syscall.SIGKILL)
	return r.fleet.start(place)
}

func (r *run) terminate(context.Context, *verdict.Fault) error {
	place := r.mortal()
	if err := r.fleet.workers[place].end(syscall.SIGTERM); err != nil {
		return fmt.Errorf("the worker did not stop cleanly: %w", err)
	}
	return r.fleet.start(place)
}

// freeze mostly outlasts the lease, so that the worker wakes to find its messages in other hands.
func (r *run) freeze(_ context.Context, f *verdict.Fault) error {
	p := r.fleet.workers[r.random.IntN(len(r.fleet.workers))]
	f.Process = p.number
	err := p.signal(syscall.SIGSTOP)
	r.last(2.5, 6)
	return errors.Join(err, p.signal(syscall.SIGCONT))
}

func (r *run) restart(ctx context.Context, _ *verdict.Fault) error {
	return r.cluster.primary.Restart(ctx)
}

func (r *run) crash(ctx context.Context, _ *verdict.Fault) error {
	err := r.cluster.primary.Crash()
	r.last(0, 4)
	return errors.Join(err, r.cluster.primary.Restart(ctx))
}

func (r *run) endBackends(ctx context.Context, _ *verdict.Fault) (err error) {
	for range 3 {
		r.last(0, 0.3)
		err = errors.Join(err, execute(ctx, r.cluster.primary,
			"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"))
	}
	return err
}

func (r *run) failover(ctx context.Context, f *verdict.Fault) error {
	c := r.cluster
	standby, err := c.standby(ctx)
	if err != nil {
		return err
	}
	err = c.synchronize(ctx)
	r.last(0.5, 1)
	f.Began = time.Now()
	err = errors.Join(err, c.primary.Stop()) // a temporary server stops as in a crash
	// For a moment clients reach the standby before it is promoted.
	c.primary = standby
	c.proxy.Retarget(configOf(standby))
	r.last(0, 1)
	return errors.Join(err, execute(ctx, standby, "SELECT pg_promote()"))
}

// readOnly leaves every open connection on a standby, while new ones reach the primary.
func (r *run) readOnly(ctx context.Context, f *verdict.Fault) error {
	c := r.cluster
	standby, err := c.standby(ctx)
	if err != nil {
		return err
	}
	r.afterwards = standby.Stop
	f.Began = time.Now()
	c.proxy.Retarget(configOf(standby))
	c.proxy.Reset()
	r.last(1, 3)
	c.proxy.Retarget(configOf(c.primary))
	return nil
}

func (r *run) delay(context.Context, *verdict.Fault) error {
	r.cluster.proxy.Delay(time.Duration(50+r.random.IntN(1200)) * time.Millisecond)
	r.last(2, 4)
	r.cluster.proxy.Delay(0)
	return nil
}

func (r *run) reset(context.Context, *verdict.Fault) error {
	for range 3 {
		r.last(0, 0.3)
		r.cluster.proxy.Reset()
	}
	return nil
}

func (r *run) silence(context.Context, *verdict.Fault) error {
	r.cluster.proxy.Silence(true)
	r.last(0.5, 5)
	r.cluster.proxy.Silence(false)
	return nil
}

// swallow loses the replies to some commits.
func (r *run) swallow(ctx context.Context, _ *verdict.Fault) error {
	for range 30 {
		select {
		case <-r.cluster.proxy.SwallowReply([]string{"COMMIT", "COMMIT", "UPDATE ", "INSERT 0"}[r.random.IntN(4)]):
		case <-ctx.Done():
			return ctx.Err()
		}
		r.last(0, 0.05)
	}
	return nil
}

func (r *run) exhaustPool(context.Context, *verdict.Fault) (err error) {
	for _, s := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2} {
		for _, p := range r.fleet.workers {
			err = errors.Join(err, p.signal(s))
		}
		if s == syscall.SIGUSR1 {
			r.last(3.5, 4)
		}
	}
	return err
}

// fillServer takes each connection that the server has to give, as the others are cut.
func (r *run) fillServer(ctx context.Context, _ *verdict.Fault) error {
	var held []*pgx.Conn
	for range 3 {
		for {
			conn, err := pgx.Connect(ctx, r.cluster.primary.URL())
			if err != nil {
				break
			}
			held = append(held, conn)
		}
		r.cluster.proxy.Reset()
	}
	r.last(1, 2)
	for _, conn := range held {
		_ = conn.Close(ctx)
	}
	return nil
}

// holding opens a transaction, which stays open into the next faults unless one of those ends it, and then rolls back.
func holding(sql string) injector {
	return func(r *run, ctx context.Context, f *verdict.Fault) error {
		f.Bystander = true
		conn, err := connect(ctx, r.cluster.primary)
		if err != nil {
			return err
		}
		length := r.between(3, 6)
		_, err = conn.Exec(ctx, sql)
		r.holders.Go(func() {
			time.Sleep(length)
			_ = conn.Close(ctx)
		})
		return err
	}
}
