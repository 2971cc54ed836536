package pgtest

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
)

// ForExample is Pool for an example, which has no test to fail or to clean up after it. It applies some migrations, and panics at an error.
func ForExample(migrations ...func(context.Context, *pgxpool.Pool) error) (pool *pgxpool.Pool, closePool func()) {
	orPanic := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	url, drop, err := Create()
	orPanic(err)
	pool, err = pgxpool.New(context.Background(), url)
	orPanic(err)
	for _, migrate := range migrations {
		orPanic(migrate(context.Background(), pool))
	}
	return pool, func() {
		pool.Close()
		orPanic(drop())
	}
}
