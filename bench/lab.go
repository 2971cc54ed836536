package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/faultproxy"
)

// lab is one contender's empty database, and the instruments on it.
type lab struct {
	order
	pool   *pgxpool.Pool
	worker int // the worker's process id, if it is not this one
}

var quiet = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))

func (l *lab) connect(ctx context.Context, configure ...func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(l.URL)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.Database, config.MaxConns = l.Database, 20
	for _, change := range configure {
		change(config)
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// distant is like connect for a server that each exchange takes roundTrip longer to reach.
func (l *lab) distant(ctx context.Context, roundTrip time.Duration, configure ...func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	var proxyErr error
	pool, err := l.connect(ctx, append(configure, func(c *pgxpool.Config) {
		if roundTrip > 0 {
			_, proxyErr = faultproxy.Start(&c.ConnConfig.Config, roundTrip)
		}
	})...)
	return pool, cmp.Or(err, proxyErr)
}

// size is n, or a hundredth of it in a quick run.
func (l *lab) size(n int) int {
	if l.Quick {
		return max(1, n/100)
	}
	return n
}

// span is d, or at most a third of a second in a quick run.
func (l *lab) span(d time.Duration) time.Duration {
	if l.Quick {
		return min(d, time.Second/3)
	}
	return d
}

// settle leaves the database as if its rows had been there for a while.
func (l *lab) settle(ctx context.Context) error {
	_, err := l.pool.Exec(ctx, "VACUUM ANALYZE")
	if err == nil {
		_, err = l.pool.Exec(ctx, "CHECKPOINT")
	}
	return err
}

// holdSnapshot keeps a snapshot open until the process ends, as a long report or a dump would.
func (l *lab) holdSnapshot(ctx context.Context) error {
	conn, err := l.pool.Acquire(ctx)
	if err == nil {
		held = conn.Hijack()
		_, err = held.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	}
	return err
}

var held *pgx.Conn // or the garbage collector would close it

// expect fails unless a query counts want.
func (l *lab) expect(ctx context.Context, want int, query string) error {
	var got int
	err := l.pool.QueryRow(ctx, query).Scan(&got)
	if err == nil && got != want {
		err = fmt.Errorf("%s: got %d, want %d", query, got, want)
	}
	return err
}

// timed runs work on a settled database, and gives its rate and its cost for each of n messages.
func (l *lab) timed(ctx context.Context, n int, work func() error) ([]figure, error) {
	return l.counted(ctx, func() (int, error) { return n, work() })
}

// counted is timed for work that says how many messages it had.
func (l *lab) counted(ctx context.Context, work func() (int, error)) ([]figure, error) {
	if err := l.settle(ctx); err != nil {
		return nil, err
	}
	const position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8"
	var walBefore, walAfter float64
	if err := l.pool.QueryRow(ctx, position).Scan(&walBefore); err != nil {
		return nil, err
	}
	cpuBefore, began := serverCPU(l.Postmaster), time.Now()
	n, err := work()
	if err != nil {
		return nil, err
	}
	took, cpu := time.Since(began), serverCPU(l.Postmaster)-cpuBefore
	if err := l.pool.QueryRow(ctx, position).Scan(&walAfter); err != nil {
		return nil, err
	}
	figures := []figure{{"messages/s", float64(n) / took.Seconds()}, {"WAL bytes each", (walAfter - walBefore) / float64(n)}}
	if cpu > 0 {
		figures = append(figures, figure{"database µs each", float64(cpu.Microseconds()) / float64(n)})
	}
	if peak := peakMemory(cmp.Or(l.worker, os.Getpid())); peak > 0 {
		figures = append(figures, figure{"worker's peak MB", peak})
	}
	return figures, nil
}
