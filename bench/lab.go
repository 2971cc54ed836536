package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// lab is one contender's empty database, and the instruments on it.
type lab struct {
	order
	pool *pgxpool.Pool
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

// size is n, or a tenth of it in a quick run.
func (l *lab) size(n int) int {
	if l.Quick {
		return n / 10
	}
	return n
}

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
	for _, settle := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := l.pool.Exec(ctx, settle); err != nil {
			return nil, err
		}
	}
	const position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8"
	var walBefore, walAfter float64
	if err := l.pool.QueryRow(ctx, position).Scan(&walBefore); err != nil {
		return nil, err
	}
	cpuBefore, began := serverCPU(l.Postmaster), time.Now()
	if err := work(); err != nil {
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
	if peak := peakMemory(); peak > 0 {
		figures = append(figures, figure{"worker's peak MB", peak})
	}
	return figures, nil
}

// serverCPU is the time used by a postmaster and its children, living and dead.
// It is zero where /proc does not tell.
func serverCPU(postmaster int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", postmaster))
	for _, pid := range append(strings.Fields(string(children)), fmt.Sprint(postmaster)) {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		for i := 11; i <= 14 && i < len(fields); i++ { // utime, stime, cutime and cstime
			var ticks time.Duration
			_, _ = fmt.Sscan(fields[i], &ticks)
			total += ticks * tick
		}
	}
	return total
}

// peakMemory is this process's largest resident size in MB, or zero where /proc does not tell.
func peakMemory() (mb float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &mb)
	return mb / 1000
}
