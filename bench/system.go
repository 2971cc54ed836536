package main

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// system is a queue as the scenarios that several can run see it. Its messages are numbers.
type system struct {
	name    string
	migrate func(context.Context, *pgxpool.Pool) error
	// producer returns the ways to enqueue through a pool.
	producer func(*pgxpool.Pool) (producer, error)
	// serve works with so many slots until ctx ends, and returns once the outcomes are committed.
	serve func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error
	// unfinished counts the messages that have not succeeded.
	unfinished string
	// backlog is how many messages it takes ten seconds or more to drain.
	backlog int
}

type producer struct {
	one func(ctx context.Context, n int64) error
	// inTx is one in a transaction of the caller's.
	inTx func(ctx context.Context, tx pgx.Tx, n int64) error
	many func(ctx context.Context, from, count int) error
}

type handler func(ctx context.Context, n int64, attempt int) error

// each makes a contender of each system.
func each(run func(context.Context, *lab, system) ([]figure, error), systems ...system) (contenders []contender) {
	for _, s := range systems {
		contenders = append(contenders, contender{s.name, func(ctx context.Context, l *lab) ([]figure, error) {
			if err := s.migrate(ctx, l.pool); err != nil {
				return nil, err
			}
			return run(ctx, l, s)
		}})
	}
	return contenders
}

// numbered makes count values, for the numbers that begin at from.
func numbered[T any](from, count int, value func(n int64) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(int64(from + i))
	}
	return values
}

// fill enqueues messages numbered from 0, a few thousand at a time so that the process's memory is the worker's.
func (s system) fill(ctx context.Context, pool *pgxpool.Pool, n int) error {
	const chunk = 5000
	p, err := s.producer(pool)
	for from := 0; from < n && err == nil; from += chunk {
		err = p.many(ctx, from, min(chunk, n-from))
	}
	return err
}
