package integration

import (
	"context"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestOneFreeSlotParksABacklogInFewReceives(t *testing.T) {
	r := newRig(t)
	const backlog = 5000
	r.Exec("INSERT INTO queue.serial (account, n) SELECT CASE WHEN n <= $1 THEN 'hot' ELSE n::text END, n FROM generate_series(1, $1::bigint + 50) n", backlog)
	others, leave := make(chan int64, 50), make(chan bool)
	worker := build(r, r.Pool, concurrency("serial", 2), func(_ context.Context, job *framework.Job[gen.Serial]) error {
		if job.Message.Account == "hot" {
			<-leave
		} else {
			others <- job.Message.N
		}
		return nil
	})
	r.run(worker)
	defer close(leave)
	// The lease that reaches the other keys sees more of them than it has slots for, and must pass over none.
	for want := int64(backlog + 1); want <= backlog+50; want++ {
		if got := await(r, others); got != want {
			t.Fatalf("message %d ran in place of %d", got, want)
		}
	}
	status, err := (*engine.Worker)(worker).Status(t.Context())
	if r.Must(err); status.Queues[0].Total.Receives > backlog/10 {
		t.Errorf("it took %d receives", status.Queues[0].Total.Receives)
	}
}
