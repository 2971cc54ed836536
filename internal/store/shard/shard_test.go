package shard_test

import (
	"fmt"
	"testing"

	"github.com/qgen-go/qgen/internal/store/shard"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestValuesHashIntoOneRangeEach(t *testing.T) {
	pool := pgtest.Pool(t)
	for _, n := range []int{2, 3, 32, 100, 256} {
		plantest.Expect(t, pool, fmt.Sprintf(`SELECT count(*) FROM unnest(%s) WITH ORDINALITY AS s (value, place)
			WHERE (hashint4(value) + 2147483648) / (4294967296 / %d) = place - 1`, shard.Array(n), n), fmt.Sprint(n))
	}
}
