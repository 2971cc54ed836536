package integration

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// callFunction enqueues by one of the queues' functions.
func (r *rig) callFunction(pool *pgxpool.Pool, call string, args ...any) (receipt framework.Receipt) {
	r.Helper()
	r.Must(pool.QueryRow(r.Context(), "SELECT * FROM queue."+call, args...).Scan(&receipt.ID, &receipt.Duplicate))
	return receipt
}

func TestFunctionReplacesARunningTwin(t *testing.T) {
	r := newRig(t)
	producer := r.asProducer()
	notes, release := make(chan string, 2), make(chan struct{})
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Latest]) error {
		notes <- job.Message.Note
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil
	})
	first := r.callFunction(producer, "latest_q_enqueue(n => 1, note => 'old')")
	if note := await(r, notes); note != "old" || first.Duplicate {
		t.Fatal(note, first)
	}
	second := r.callFunction(producer, "latest_q_enqueue(n => $1, note => $2)", 1, "new")
	close(release)
	if note := await(r, notes); note != "new" || second != (framework.Receipt{ID: first.ID, Duplicate: true}) {
		t.Fatal(note, second)
	}
	r.untilDrained("latest")

	// Twins are compared as they are stored.
	r.callFunction(producer, "slot_q_enqueue('2030-01-01 00:00:00.1Z')")
	if !r.callFunction(producer, "slot_q_enqueue('2030-01-01 00:00:00.2Z')").Duplicate {
		t.Error("the times were not rounded")
	}
}

func TestFunctionFindsTheShardAndTheTwin(t *testing.T) {
	r := newShardedRig(t)
	producer := r.asProducer()
	byGo, err := r.client.WideSerial.Enqueue(t.Context(), gen.WideSerialParams{Account: "a", N: 1})
	r.Must(err)
	for range 7 { // beyond the fifth call, PostgreSQL may change its plans
		if got := r.callFunction(producer, "wide_serial_q_enqueue(account => 'a', n => 1)"); got != (framework.Receipt{ID: byGo.ID, Duplicate: true}) {
			t.Fatal(got, byGo)
		}
	}
	bySQL := r.callFunction(producer, "wide_serial_q_enqueue(account => 'b', n => 1)")
	if twin, err := r.client.WideSerial.Enqueue(t.Context(), gen.WideSerialParams{Account: "b", N: 1}); err != nil || bySQL.Duplicate || twin.ID != bySQL.ID {
		t.Fatal(twin, bySQL, err)
	}
	_, err = producer.Exec(t.Context(), "SELECT FROM generate_series(1, 400) AS i, queue.wide_q_enqueue(n => i)")
	r.Must(err)
	r.expect("400 8", "SELECT count(DISTINCT n) || ' ' || count(DISTINCT q_shard) FROM queue.wide")
}

func TestFunctionWakesWorkers(t *testing.T) {
	r := newRig(t)
	listener, err := pgx.Connect(t.Context(), r.direct)
	r.Must(err)
	defer listener.Close(context.Background())
	_, err = listener.Exec(t.Context(), "LISTEN "+notice.Channel("queue"))
	r.Must(err)
	r.callFunction(r.Pool, "slot_q_enqueue(now(), q_notify => false)")
	r.callFunction(r.Pool, "latest_q_enqueue(n => 1, note => 'x')")
	r.callFunction(r.Pool, "wide_q_enqueue(n => 1)")
	ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
	defer cancel()
	for _, want := range []string{"latest", notice.Payload(notice.Shard, scalar[string](r, "SELECT 'wide ' || q_shard FROM queue.wide"))} {
		if got, err := listener.WaitForNotification(ctx); err != nil || got.Payload != want {
			t.Fatalf("got %+v and %v, want %q", got, err, want)
		}
	}
}
