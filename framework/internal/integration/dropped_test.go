package integration

import (
	"bytes"
	"context"
	"encoding/binary"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// lossyConn is a connection that stays open and loses some of the server's protocol messages.
type lossyConn struct {
	net.Conn
	loses func(c *lossyConn, message []byte) bool
	edit  func(sent []byte) []byte // keeps the length; nil for none

	doomed, deaf bool // for loses to keep its state in
	read, kept   []byte
}

func (c *lossyConn) Read(p []byte) (int, error) {
	for len(c.kept) == 0 {
		n, err := c.Conn.Read(p)
		if err != nil {
			return 0, err
		}
		// A message is a byte for its type, and a length that counts itself.
		for c.read = append(c.read, p[:n]...); len(c.read) >= 5; {
			end := 1 + int(binary.BigEndian.Uint32(c.read[1:]))
			if end > len(c.read) {
				break
			}
			if !c.loses(c, c.read[:end]) {
				c.kept = append(c.kept, c.read[:end]...)
			}
			c.read = c.read[end:]
		}
	}
	n := copy(p, c.kept)
	c.kept = c.kept[n:]
	return n, nil
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if c.edit != nil {
		p = c.edit(p)
	}
	return c.Conn.Write(p)
}

func losing(loses func(*lossyConn, []byte) bool) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) {
		dial := c.ConnConfig.DialFunc
		c.ConnConfig.TLSConfig, c.ConnConfig.Fallbacks = nil, nil
		c.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &lossyConn{Conn: conn, loses: loses}, nil
		}
	}
}

func TestDroppedNotificationsCostOnlyLatency(t *testing.T) {
	r := newRig(t)
	const notification = 'A'
	trips := &tripTracer{}
	pool := pgtest.Connect(t, r.direct, trips.install, losing(func(_ *lossyConn, message []byte) bool { return message[0] == notification }))
	r.run(build(r, pool, framework.Config{}, succeed[gen.Brisk]))
	for n := range int64(3) {
		trips.untilIdle(r)
		_, err := r.client.Brisk.Enqueue(t.Context(), gen.BriskParams{N: n})
		r.Must(err)
		r.untilDrained("brisk")
	}
	r.expectRows("brisk", "done/1 done/1 done/1")
	r.untilLogged("notifications do not arrive")
	r.untilSQL("SELECT notifications = 'lost' FROM qgen.workers")
}

// doomer marks the connection of the first trip that has a statement.
type doomer struct {
	tripTracer
	statement string
	log       *logBook
	used      atomic.Bool
}

func (d *doomer) TraceBatchStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	started := strings.Contains(d.log.String(), "worker started") // before that it only tries its statements out
	if c, ok := conn.PgConn().Conn().(*lossyConn); ok && started && batchHas(data, d.statement) && d.used.CompareAndSwap(false, true) {
		c.doomed = true
	}
	return ctx
}

// Nothing tells the worker that the reply will never come, so it has to give up by itself.
func TestSilenceAfterACommitTimesOutAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{"Lease", "Claim", "Complete"} {
		t.Run(statement, func(t *testing.T) {
			r := newRig(t)
			r.fill("mail", 1)
			pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = &doomer{statement: statement, log: r.log} },
				losing(func(c *lossyConn, message []byte) bool {
					c.deaf = c.deaf || c.doomed && message[0] == 'C' && bytes.HasPrefix(message[5:], []byte("COMMIT"))
					return c.deaf
				}))
			var ran tally
			stop := r.run(build(r, pool, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Mail]) error {
				ran.add(job.Message.N)
				return nil
			}))
			r.untilLogged("failed; trying again")
			r.untilDrained("mail")
			r.Must(stop())
			r.expect("done", "SELECT q_state FROM queue.mail")
			ran.expectEachOnce(r, 1)
			if !strings.Contains(r.log.String(), "deadline exceeded") {
				t.Error("the trip did not time out")
			}
		})
	}
}

func TestASpawnOnASilentConnectionEndsAtItsDeadlineAndEnqueuesOnce(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1)")
	const child = 987654321987
	var silenced atomic.Bool
	pool := pgtest.Connect(t, r.url, losing(func(c *lossyConn, _ []byte) bool {
		c.edit = func(sent []byte) []byte {
			c.deaf = c.deaf || bytes.Contains(sent, strconv.AppendInt(nil, child, 10)) && silenced.CompareAndSwap(false, true)
			return sent
		}
		return c.deaf
	}))
	spawn := gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, _ *framework.Job[gen.Flow]) (gen.Paid, error) {
		if !silenced.Load() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
		}
		return gen.Paid{}, run.SpawnLeaf(ctx, gen.LeafParams{N: child})
	})
	r.serveOn(pool, gen.Handlers{Flow: spawn}, "flow")
	r.untilFlows("done", 1)
	r.expect("true 1", "SELECT (q_errors::text LIKE '%deadline exceeded%') || ' ' || (SELECT count(*) FROM queue.leaf) FROM queue.flow")
}
