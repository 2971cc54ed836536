package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/checkout/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

const want = `charged 1999 cents for order 1
charged 500 cents for order 2
refunded ch_2
told the buyer that order 1 has shipped as 1Z
told the buyer that order 2 was refunded
told the buyer that order 3 was declined
told the seller that order 1 has shipped as 1Z
told the seller that order 2 was refunded
told the seller that order 3 was declined`

func TestEachOrderComesToItsEnd(t *testing.T) {
	for name, options := range map[string][]queuetest.DrainOption{
		"as it is":                     {queuetest.SkipWaits()},
		"with a crash after each step": {queuetest.SkipWaits(), queuetest.CrashAfterEachStep()},
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			var said []string
			s := shop{72 * time.Hour, func(format string, args ...any) {
				mu.Lock()
				defer mu.Unlock()
				said = append(said, fmt.Sprintf(format, args...))
			}}
			pool := queuetest.Database(t, gen.Migrate)
			began := queuetest.Now(t, pool)
			_, err := pool.Exec(t.Context(), createReservations)
			must(t, err)
			must(t, placeOrders(t.Context(), gen.NewClient(pool), 1))
			worker, err := gen.NewWorker(pool, s.handlers(), framework.Config{})
			must(t, err)

			tally := queuetest.Drain(t, worker, options...)

			if slices.Sort(said); strings.Join(said, "\n") != want || tally != (queuetest.Tally{Done: 9}) {
				t.Errorf("%+v, and the shop\n%s", tally, strings.Join(said, "\n"))
			}
			var reserved []int64
			must(t, pool.QueryRow(t.Context(), "SELECT array_agg(order_id) FROM public.reservations").Scan(&reserved))
			if waited := queuetest.Now(t, pool).Sub(began); !slices.Equal(reserved, []int64{1}) || waited != s.patience {
				t.Errorf("after %s, the orders %v are reserved", waited, reserved)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
