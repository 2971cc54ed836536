package integration

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// freeze says so, and stops this process.
func freeze() {
	fmt.Println("frozen")
	stopProcess()
	select {}
}

// freezeOnALargeRow is for a child's pool. Like a Unix socket, its connections have no tcp_user_timeout.
func freezeOnALargeRow(c *pgxpool.Config) {
	losing(func(c *lossyConn, message []byte) bool {
		if len(message) > 100_000 {
			freeze()
		}
		c.edit = func(p []byte) []byte { return bytes.ReplaceAll(p, []byte("'3000'"), []byte("'0000'")) }
		return false
	})(c)
}

// frozenChild starts a worker process, and returns once that has frozen.
func (r *rig) frozenChild(role string) {
	r.Helper()
	cmd, lines := r.child(r.Context(), role)
	r.Cleanup(func() { _ = cmd.Wait() })
	if !lines.Scan() {
		r.Fatal("the worker ended early")
	}
}

func TestWorkerThatFreezesOverALeaseKeepsNoLock(t *testing.T) {
	t.Parallel()
	const large = "SELECT n || repeat('x', 1000000), n FROM generate_series(1, 40) n"
	t.Run("on rows", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.plain (note, n) " + large)
		r.frozenChild("frozen plain")
		work(r, framework.Config{}, succeed[gen.Plain])
		r.untilDrained("plain")
	})
	t.Run("on the gate", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.serial (account, n) " + large)
		r.frozenChild("frozen serial")
		work(r, framework.Config{}, succeed[gen.Serial])
		r.untilDrained("serial")
	})
}

func addToEntries(ctx context.Context, tx pgx.Tx, job *ledgerJob) error {
	_, err := tx.Exec(ctx, "UPDATE entries SET n = n + $1", job.Message.N)
	return err
}

func TestFrozenTransactionEndsWhenItsMessageIsTakenBack(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO entries VALUES (0); INSERT INTO queue.ledger VALUES (5)")
	r.frozenChild("frozen ledger")
	r.run(buildFor(r, r.Pool, framework.Config{}, txHandler[gen.Ledger](addToEntries)))
	r.untilDrained("ledger")
	r.expectRows("ledger", "done/2")
	r.expect("5", "SELECT n FROM entries")
}

// With no other worker to end it, the server has to.
func TestTransactionMayIdleForItsTimeOutAndALease(t *testing.T) {
	t.Parallel()
	for own, want := range map[string]string{"0": "301s", "10s": "10s"} {
		t.Run(own, func(t *testing.T) {
			r := newRig(t)
			r.fill("ledger", 1)
			var once sync.Once
			got := make(chan string, 1)
			pool := pgtest.Connect(t, r.url, withSetting("idle_in_transaction_session_timeout", own))
			r.run(buildFor(r, pool, framework.Config{}, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, _ *ledgerJob) error {
				var limit string
				err := tx.QueryRow(ctx, "SHOW idle_in_transaction_session_timeout").Scan(&limit)
				once.Do(func() { got <- limit })
				return err
			})))
			if limit := await(r, got); limit != want {
				t.Errorf("the limit is %s, want %s", limit, want)
			}
		})
	}
}
