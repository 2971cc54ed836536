package health_test

import "github.com/qgen-go/qgen/internal/testing/pgtest"

// database stands for your own pool, after its migrations.
var database = pgtest.ForExample

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}
