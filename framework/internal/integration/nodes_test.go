package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// clusterRig is a rig on Citus that counts the statements which each server is sent.
type clusterRig struct {
	*rig
	*pgtest.Cluster
	watched *pgxpool.Pool
	sent    *statementCounts
}

type statementCounts struct {
	mu     sync.Mutex
	byPort map[uint16][]string
}

func (c *statementCounts) note(conn *pgx.Conn, sql string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPort[conn.Config().Port] = append(c.byPort[conn.Config().Port], sql)
}

func (c *statementCounts) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	c.note(conn, data.SQL)
	return ctx
}

func (c *statementCounts) TraceBatchQuery(_ context.Context, conn *pgx.Conn, data pgx.TraceBatchQueryData) {
	c.note(conn, data.SQL)
}

func (*statementCounts) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return ctx
}
func (*statementCounts) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
func (*statementCounts) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}

// of counts the statements with a name that a port has been sent.
func (c *statementCounts) of(port uint16, name string) (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sql := range c.byPort[port] {
		if strings.HasPrefix(sql, "-- name: "+name) {
			n++
		}
	}
	return n
}

func newClusterRig(t *testing.T) *clusterRig {
	cluster := pgtest.Citus(t)
	r := &clusterRig{rig: rigAt(t, cluster.Coordinator.URL(), cluster.Coordinator.URL()), Cluster: cluster, sent: &statementCounts{byPort: map[uint16][]string{}}}
	r.watched = pgtest.Connect(t, r.url, func(config *pgxpool.Config) { config.ConnConfig.Tracer = r.sent })
	return r
}

func (r *clusterRig) atCoordinator(name string) int {
	return r.sent.of(r.Pool.Config().ConnConfig.Port, name)
}

// directClient returns a client once it has enqueued to each node, and removes those messages.
func (r *clusterRig) directClient(nodes framework.Nodes, ports ...uint16) *gen.Client {
	client := gen.NewClient(r.watched).WithNodes(r.Context(), nodes)
	for _, port := range ports {
		r.Until("an enqueue that goes straight to a node", func() bool {
			_, err := client.Wide.Enqueue(r.Context(), gen.WideParams{})
			r.Must(err)
			return r.sent.of(port, "AddOneWide") > 0
		})
	}
	r.Exec("DELETE FROM queue.wide")
	return client
}

func (r *clusterRig) untilDirect(nodes int) {
	r.Until("the nodes to be reached", func() bool { return strings.Count(r.log.String(), "straight to a node") >= nodes })
}

func direct(queue string, nodes framework.Nodes) framework.Config {
	config := concurrency(queue, 100)
	config.Nodes = &nodes
	return config
}

func countInto(seen *tally) gen.WideHandlerFunc {
	return func(_ context.Context, job *framework.Job[gen.Wide]) error {
		seen.add(job.Message.N)
		return nil
	}
}

// moveAShard moves one of a table's shards to the other node.
const moveAShard = `SELECT citus_move_shard_placement(s.shardid, s.nodename, s.nodeport, n.nodename, n.nodeport, $2::text::citus.shard_transfer_mode)
	FROM (SELECT * FROM citus_shards WHERE table_name = $1::text::regclass ORDER BY shardid OFFSET $3 LIMIT 1) AS s
	JOIN pg_dist_node AS n ON n.groupid <> 0 AND n.nodeport <> s.nodeport`

func TestEachNodeOfCitusGetsAtMostMaxConns(t *testing.T) {
	const n, most = 2000, 4
	r := newClusterRig(t)
	var mu sync.Mutex
	open, peak := map[uint16]int{}, map[uint16]int{}
	count := func(conn *pgx.Conn, change int) {
		mu.Lock()
		defer mu.Unlock()
		port := conn.Config().Port
		open[port] += change
		peak[port] = max(peak[port], open[port])
	}
	pool := pgtest.Connect(t, r.url, func(config *pgxpool.Config) {
		config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error { count(conn, 1); return nil }
		config.BeforeClose = func(conn *pgx.Conn) { count(conn, -1) }
	})
	var seen tally
	stop := r.run(buildFor(r.rig, pool, direct("wide", framework.Nodes{MaxConns: most}), countInto(&seen)))
	r.untilDirect(2)
	_, err := r.client.Wide.EnqueueMany(t.Context(), wideParams(n))
	r.Must(err)
	r.untilDrained("wide")
	r.Must(stop())
	mu.Lock()
	defer mu.Unlock()
	for _, node := range r.Nodes {
		if peak[node.Port] < 1 || peak[node.Port] > most || open[node.Port] != 0 {
			t.Errorf("node %s had %d connections at once, and has %d after the worker has stopped", node.Name(), peak[node.Port], open[node.Port])
		}
	}
}

func TestMessagesPassByTheCoordinatorOfCitus(t *testing.T) {
	const n = 3000
	r := newClusterRig(t)
	client := r.directClient(framework.Nodes{}, r.Nodes[0].Port, r.Nodes[1].Port)
	var seen tally
	stop := r.run(buildFor(r.rig, r.watched, direct("wide", framework.Nodes{MaxConns: 4}), countInto(&seen)))
	r.untilDirect(2)
	r.untilSQL(`SELECT queues @> '[{"nodes": {"direct": 8}}]' FROM qgen.workers`)
	adds, records := r.atCoordinator("AddWide")+r.atCoordinator("AddOneWide"), r.atCoordinator("Finish")+r.atCoordinator("Complete")

	many, last := wideParams(n), int64(0)
	for ; len(many) > 0; many = many[100:] {
		receipts, err := client.Wide.EnqueueMany(t.Context(), many[:99])
		r.Must(err)
		one, err := client.Wide.Enqueue(t.Context(), many[99])
		r.Must(err)
		for _, receipt := range append(receipts, one) {
			if receipt.ID <= last {
				t.Fatalf("the id %d follows %d", receipt.ID, last)
			}
			last = receipt.ID
		}
	}
	r.untilDrained("wide")
	for _, node := range r.Nodes {
		if r.sent.of(node.Port, "PutWide") == 0 || r.sent.of(node.Port, "FinishWide") == 0 {
			t.Errorf("node %s was not used", node.Name())
		}
	}
	r.Must(stop())
	seen.expectEachOnce(r.rig, n)
	if r.atCoordinator("AddWide")+r.atCoordinator("AddOneWide") != adds || r.atCoordinator("Put") > 0 || r.atCoordinator("Finish")+r.atCoordinator("Complete") != records {
		t.Error("messages went through the coordinator")
	}
}

func TestABulkCallToANodeOfCitusAddsAllOrNothing(t *testing.T) {
	r := newClusterRig(t)
	client := r.directClient(framework.Nodes{}, r.Nodes[0].Port, r.Nodes[1].Port)
	r.Exec("ALTER TABLE queue.wide_pruned ADD CHECK (n <> 12000)")
	many := make([]gen.WidePrunedParams, 12_000) // three statements
	for i := range many {
		many[i] = gen.WidePrunedParams{Account: fmt.Sprint(i % 50), N: int64(i + 1)}
	}
	_, err := client.WidePruned.EnqueueMany(t.Context(), many)
	r.expectError(err, "check constraint")
	r.expect("0", "SELECT count(*) FROM queue.wide_pruned")
	receipts, err := client.WidePruned.EnqueueMany(t.Context(), many[:11_999])
	r.Must(err)
	r.expect(fmt.Sprint("11999 2 ", receipts[6000].ID), "SELECT concat_ws(' ', count(*), count(DISTINCT q_shard), max(q_id) FILTER (WHERE n = 6001)) FROM queue.wide_pruned")

	first, err := client.WideSerial.Enqueue(t.Context(), gen.WideSerialParams{Account: "a", N: 1})
	r.Must(err)
	twins, err := client.WideSerial.EnqueueMany(t.Context(), []gen.WideSerialParams{{Account: "b", N: 1}, {Account: "a", N: 1}})
	r.Must(err)
	if twins[0].Duplicate || twins[1] != (framework.Receipt{ID: first.ID, Duplicate: true}) || r.atCoordinator("AddWideSerial") > 0 {
		t.Errorf("after %v came %v, in %d statements through the coordinator", first, twins, r.atCoordinator("AddWideSerial"))
	}
}

func TestAnAddressThatLeadsElsewhereThanANodeOfCitusIsNotUsed(t *testing.T) {
	r, other := newClusterRig(t), pgtest.Citus(t)
	// The other cluster has the same tables, and lets the same role in.
	twin := rigAt(t, other.Coordinator.URL(), other.Coordinator.URL())
	twin.Exec("ALTER ROLE postgres PASSWORD '" + r.Pool.Config().ConnConfig.Password + "'")
	nodes := framework.Nodes{Address: func(node string) string {
		if node == r.Nodes[0].Name() {
			return other.Nodes[0].Name()
		}
		return "nonsense"
	}}
	client := gen.NewClient(r.Pool).WithNodes(t.Context(), nodes)
	var seen tally
	r.run(buildFor(r.rig, r.Pool, direct("wide", nodes), countInto(&seen)))
	r.untilLogged("is not the one that the coordinator uses")
	r.untilLogged(`\"nonsense\", is not host:port`)
	_, err := client.Wide.EnqueueMany(t.Context(), wideParams(500))
	r.Must(err)
	r.untilDrained("wide")
	seen.expectEachOnce(r.rig, 500)
	r.untilSQL(`SELECT jsonb_array_length(queues #> '{0,nodes,unreached}') = 2 FROM qgen.workers`)
}

func TestANodeOfCitusThatCannotBeReachedIsLeftToTheCoordinator(t *testing.T) {
	r := newClusterRig(t)
	config, err := pgconn.ParseConfig(r.Nodes[0].URL())
	r.Must(err)
	proxy, err := faultproxy.Start(config, 0)
	r.Must(err)
	t.Cleanup(proxy.Close)
	nodes := framework.Nodes{Address: func(node string) string {
		if node == r.Nodes[0].Name() {
			return fmt.Sprint(config.Host, ":", config.Port)
		}
		return node
	}}
	var seen tally
	r.run(buildFor(r.rig, r.watched, direct("wide", nodes), countInto(&seen)))
	r.untilDirect(2)

	proxy.Silence(true)
	r.fill("wide", 1000)
	r.untilDrained("wide")
	r.untilLogged("its statements go through the coordinator")
	seen.expectEachOnce(r.rig, 1000)

	proxy.Silence(false)
	r.untilDirect(3)
	before := r.sent.of(config.Port, "FinishWide")
	r.fill("wide", 1000)
	r.Until("the node to be used again", func() bool { return r.sent.of(config.Port, "FinishWide") > before })
}

func TestAPauseAndAMigrationReachAWorkerOnTheNodesOfCitus(t *testing.T) {
	r := newClusterRig(t)
	config := direct("wide", framework.Nodes{})
	config.PollOnly, config.PollInterval = true, 10*time.Millisecond // so only a lease can find out
	var seen tally
	r.run(buildFor(r.rig, r.watched, config, countInto(&seen)))
	r.untilDirect(2)
	for _, c := range []struct{ set, logged, undo string }{
		{"paused_at = now()", "the queue is paused", "paused_at = NULL"},
		{"version = 9, oldest_version = 9", "stopped leasing", "version = 1, oldest_version = 1"},
	} {
		r.Exec("UPDATE qgen.queues SET " + c.set + " WHERE name = 'wide'")
		r.fill("wide", 100)
		r.untilLogged(c.logged)
		r.untilSQL("SELECT count(*) = 100 FROM queue.wide WHERE q_token IS NULL AND q_attempt = 0")
		seen.expectEachOnce(r.rig, 0)
		r.Exec("DELETE FROM queue.wide")
		r.Exec("UPDATE qgen.queues SET " + c.undo + " WHERE name = 'wide'")
		r.untilLogged("the queue is resumed")
	}
}

func TestOrderHoldsWhileShardsMoveOnCitus(t *testing.T) {
	const accounts, moves = 12, 12
	r := newClusterRig(t)
	client := r.directClient(framework.Nodes{}, r.Nodes[0].Port, r.Nodes[1].Port)
	var running, last [accounts]atomic.Int64
	handle := gen.WideSerialHandlerFunc(func(_ context.Context, job *framework.Job[gen.WideSerial]) error {
		account := job.Message.Account[0] - 'a'
		defer running[account].Add(-1)
		// A move can outlast a lease, and the same message then runs again.
		if at, before := running[account].Add(1), last[account].Swap(job.Message.N); at > 1 || job.Message.N != before+1 && job.Message.N != before {
			t.Errorf("account %s ran %d after %d, with %d at once", job.Message.Account, job.Message.N, before, at)
		}
		return nil
	})
	for _, config := range []framework.Config{direct("wide_serial", framework.Nodes{}), direct("wide_serial", framework.Nodes{}), concurrency("wide_serial", 100)} {
		r.run(buildFor(r.rig, r.watched, config, handle))
	}
	r.untilDirect(4)

	var moving atomic.Bool
	var producers sync.WaitGroup
	var sent [accounts]int64
	moving.Store(true)
	for account := range accounts {
		producers.Go(func() {
			for tick := time.Tick(50 * time.Millisecond); moving.Load(); <-tick {
				sent[account]++
				via := []*gen.Client{client, r.client}[sent[account]%2]
				if _, err := via.WideSerial.Enqueue(t.Context(), gen.WideSerialParams{Account: string(rune('a' + account)), N: sent[account]}); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	var err error
	for i := range moves {
		_, moveErr := r.Pool.Exec(t.Context(), moveAShard, "queue.wide_serial", []string{"block_writes", "force_logical"}[i%2], i%4)
		_, cleanErr := r.Pool.Exec(t.Context(), "CALL citus_cleanup_orphaned_resources()")
		err = errors.Join(err, moveErr, cleanErr)
	}
	moving.Store(false)
	producers.Wait()
	r.Must(err)
	r.untilDrained("wide_serial")
	for account := range accounts {
		if got := last[account].Load(); got != sent[account] {
			t.Errorf("account %d got to %d of %d", account, got, sent[account])
		}
	}
	t.Logf("%d messages an account; %d leases went to the coordinator, and %d to a node", sent[0], r.atCoordinator("Lease"), r.sent.of(r.Nodes[0].Port, "Lease"))
}

// Otherwise a trip could hold the gate on the old node, and lease on the new one.
func TestAShardOfCitusCannotMoveFromUnderItsGate(t *testing.T) {
	r := newClusterRig(t)
	var gates []pgx.Tx
	for _, node := range r.Nodes { // an earlier trip holds each shard's gate on its node
		tx, err := pgtest.Connect(t, node.URL()).Begin(t.Context())
		r.Must(err)
		_, err = tx.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1902601585, hashtext('queue.wide_pruned') # v) FROM generate_series(1, 9) AS v")
		r.Must(err)
		gates = append(gates, tx)
	}
	defer func() { r.Must(errors.Join(gates[0].Rollback(t.Context()), gates[1].Rollback(t.Context()))) }()
	r.run(buildFor(r.rig, r.watched, direct("wide_pruned", framework.Nodes{}), gen.WidePrunedHandlerFunc(succeed[gen.WidePruned])))
	r.untilDirect(2)
	// A move has to take the lock of class 8, on the placement, on every server.
	const waitsWithThePlacement = `SELECT count(*) > 0 FROM pg_locks AS gate JOIN pg_locks AS placement USING (pid)
		WHERE gate.classid = 1902601585 AND NOT gate.granted AND placement.locktype = 'advisory' AND placement.objsubid = 8 AND placement.granted`
	node := pgtest.Connect(t, r.Nodes[0].URL())
	r.Until("a trip that waits for the gate to keep the shard in place", func() (is bool) {
		r.Must(node.QueryRow(t.Context(), waitsWithThePlacement).Scan(&is))
		return is
	})
}
