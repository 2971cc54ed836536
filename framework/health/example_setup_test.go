package health_test

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// database stands for your own pool, after its migrations.
func database(migrate func(context.Context, *pgxpool.Pool) error) (pool *pgxpool.Pool, closePool func()) {
	url, drop, err := pgtest.Create()
	orPanic(err)
	pool, err = pgxpool.New(context.Background(), url)
	orPanic(err)
	orPanic(migrate(context.Background(), pool))
	return pool, func() {
		pool.Close()
		orPanic(drop())
	}
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}
