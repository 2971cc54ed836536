package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// The queue's period is ten years, so that the test does not meet the end of one.
func TestAKeyIsHeldForItsPeriod(t *testing.T) {
	r := newShardedRig(t)
	ctx, q := t.Context(), r.client.WideDigest
	at := time.Date(2030, 1, 1, 0, 0, 0, 4e8, time.UTC) // the column rounds it
	params := gen.WideDigestParams{Type: "a", Ctx: "b", C: at}
	first, err := q.Enqueue(ctx, params)
	r.Must(err)
	r.Must(q.Update(ctx, first.ID, params))
	r.expectError(q.Update(ctx, first.ID, gen.WideDigestParams{Type: "z", Ctx: "b", C: at}), `"type" decides the shard`)
	r.expectError(q.Update(ctx, first.ID, gen.WideDigestParams{Type: "a", Ctx: "b", C: at.Add(time.Hour)}), `"c" decides the hold on its period`)

	stop := r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideDigestHandlerFunc(succeed[gen.WideDigest])))
	r.untilDrained("wide_digest")
	r.Must(stop())
	receipts, err := gen.NewClient(r.asProducer()).WideDigest.EnqueueMany(ctx, []gen.WideDigestParams{params, params})
	r.Must(err)
	if twin := (framework.Receipt{ID: first.ID, Duplicate: true}); receipts[0] != twin || receipts[1] != twin {
		t.Errorf("after its message was done, the key gave %+v", receipts)
	}
	r.expect(fmt.Sprintf("(%d,t)", first.ID), "SELECT queue.wide_digest_q_enqueue('a', 'b', $1)", at)
	r.expectIs(q.CancelByKey(ctx, "a", "b", at), "is done", framework.ErrEnded)

	// The commands insert as the client does, and the mover from River gives a job the period in which it was made.
	described, err := admin.Open(ctx, txn.Pgx{Beginner: r.Pool}, "queue", "wide_digest")
	r.Must(err)
	row := func(enqueued string) []*string {
		return []*string{new("a"), new("b"), new(at.Format(time.RFC3339Nano)), nil, nil, &enqueued}
	}
	own := []admin.Column{{Name: "q_due_at", Base: "timestamptz"}, {Name: "q_enqueued_at", Base: "timestamptz"}}
	ids, err := described.Insert(ctx, r.Pool, admin.Insertion{Own: own, Rows: [][]*string{row(time.Now().Format(time.RFC3339)), row("2002-01-01")}})
	if r.Must(err); ids[0] != 0 || ids[1] == 0 {
		t.Fatalf("an insert in this period and one in an earlier one gave %v", ids)
	}

	// The key now has a message in each of two periods.
	r.Must(q.Retry(ctx, first.ID))
	if entry, err := q.Lookup(ctx, "a", "b", at); err != nil || entry.ID != ids[1] {
		t.Errorf("Lookup gave message %d, %v; want the newest", entry.ID, err)
	}
	listing, err := q.List(ctx, gen.WideDigestFilter{Where: gen.WideDigestWhere{Type: new("a"), Ctx: new("b"), C: new(at.Round(time.Second))}}, framework.Page{})
	if err != nil || len(listing.Entries) != 2 {
		t.Errorf("a list of the key has %d messages, %v", len(listing.Entries), err)
	}
	r.Must(q.CancelByKey(ctx, "a", "b", at))
	r.expectRows("wide_digest", "cancelled/0 cancelled/0")
}

func TestARetryKeepsItsPeriod(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.digest (n, q_state, q_period) VALUES (1, 'dead', '2002-01-01'), (1, 'queued', DEFAULT)")
	r.Must(r.client.Digest.Retry(t.Context(), 1)) // which gives it a new expire_after
	r.expect("2", "SELECT count(DISTINCT q_period) FROM queue.digest WHERE q_state = 'queued'")
}
