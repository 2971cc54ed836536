package main

import (
	"log"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/fromriver/gen"
	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestRiversJobsRunOnItsWorkers(t *testing.T) {
	pool := queuetest.Database(t, gen.Migrate, fillRiver)
	var said strings.Builder
	out := log.New(&said, "", 0)
	worker, err := newWorker(pool, out)
	if err == nil {
		err = move(t.Context(), pool, out)
	}
	if err != nil {
		t.Fatal(err)
	}
	queuetest.Drain(t, worker)
	queuetest.Advance(t, pool, time.Second)
	queuetest.Drain(t, worker)
	for _, want := range []string{
		`moved 2 of the kind "email"`, `left 1: its field "footer" would be dropped`,
		`sent "Welcome" to ada@example.com`, "charged 1250 EUR for order 7, in attempt 2 of 5",
	} {
		if strings.Count(said.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &said)
		}
	}
}
