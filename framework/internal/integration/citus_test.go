package integration

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// remoteLog holds what a coordinator sent to its nodes, transaction by transaction.
type remoteLog struct {
	mu    sync.Mutex
	open  map[*pgconn.PgConn][]*pgconn.Notice
	ended [][]*pgconn.Notice
}

func (l *remoteLog) watch(config *pgxpool.Config) {
	l.open = map[*pgconn.PgConn][]*pgconn.Notice{}
	config.ConnConfig.RuntimeParams["citus.log_remote_commands"] = "on"
	config.ConnConfig.OnNotice = func(conn *pgconn.PgConn, n *pgconn.Notice) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.open[conn] = append(l.open[conn], n); strings.HasPrefix(n.Message, "issuing COMMIT") {
			l.ended, l.open[conn] = append(l.ended, l.open[conn]), nil
		}
	}
}

func TestEachTripReachesOneShardOfOneNode(t *testing.T) {
	cluster := pgtest.Citus(t)
	r := rigAt(t, cluster.Coordinator.URL(), cluster.Coordinator.URL())
	r.fill("wide", 2000)
	r.fill("wide_mail", 2000)
	r.Exec("INSERT INTO queue.wide_serial (account, n, q_shard) SELECT n % 50, n, queue.wide_serial_q_shard((n % 50)::text) FROM generate_series(1, 500) AS n")
	r.Exec("UPDATE queue.wide SET q_token = 1, q_leased_until = '2020-01-01' WHERE n = 2")
	// The count of the backlog reads every node, so one stands already.
	r.Exec("INSERT INTO qgen.backlog (namespace, at, until) VALUES ('queue', now(), now() + interval '10 minutes')")
	var log remoteLog
	pool := pgtest.Connect(t, cluster.Coordinator.URL(), log.watch)
	worker, err := gen.NewWorker(pool, gen.Handlers{
		WideMail: gen.WideMailHandlerFunc(succeed[gen.WideMail]), WideSerial: gen.WideSerialHandlerFunc(succeed[gen.WideSerial]),
		Wide: gen.WideHandlerFunc(func(_ context.Context, job *framework.Job[gen.Wide]) error {
			if job.Message.N == 1 && job.Attempt == 1 {
				return errors.New("once more")
			} else if job.Message.N == 1 { // until its lease has been renewed
				r.untilSQL("SELECT q_leased_until > $1::text::timestamptz FROM queue.wide WHERE n = 1", scalar[string](r, "SELECT q_leased_until::text FROM queue.wide WHERE n = 1"))
			}
			return nil
		}),
	}, framework.Config{Queues: []string{"wide", "wide_mail", "wide_serial"}})
	r.Must(err)
	stop := r.run(worker)
	for _, queue := range []string{"wide", "wide_mail", "wide_serial"} {
		r.untilDrained(queue)
	}
	r.Must(stop())

	shardName, server := regexp.MustCompile(`queue\.wide\w*_\d{6}`), regexp.MustCompile(`on server \S+`)
	var all strings.Builder
	for _, notices := range log.ended {
		places := map[string]bool{}
		for _, n := range notices {
			all.WriteString(n.Message + "\n")
			for _, place := range append(shardName.FindAllString(n.Message, -1), server.FindString(n.Detail)) {
				places[place] = true
			}
		}
		if len(places) != 2 {
			t.Fatalf("a trip reached %v, and began with: %s", places, notices[0].Message)
		}
	}
	for statement, sign := range map[string]string{
		"lease": "q_due AS MATERIALIZED", "claim": "SET q_claimed = true", "finish": "q_placed", "record": "q_outcome", "renew": "q_fenced.q_until",
		"reclaim": "the lease lapsed", "promote": "q_next", "gate": "pg_advisory_xact_lock", "snapshot": "pg_current_snapshot",
	} {
		if !strings.Contains(all.String(), sign) {
			t.Errorf("no node got the %s", statement)
		}
	}
	if bad := regexp.MustCompile(`intermediate_result|PREPARE TRANSACTION`).FindString(all.String()); bad != "" {
		t.Errorf("a statement was not sent whole: %s", bad)
	}
	t.Logf("%d trips", len(log.ended))
}

// With one phase, the coordinator's own writes could be lost after the node had committed the message.
func TestEnqueueInATransactionCommitsInTwoPhases(t *testing.T) {
	cluster := pgtest.Citus(t)
	r := rigAt(t, cluster.Coordinator.URL(), cluster.Coordinator.URL())
	var log remoteLog
	tx, err := pgtest.Connect(t, cluster.Coordinator.URL(), log.watch).Begin(t.Context())
	r.Must(err)
	_, err = r.client.WithTx(tx).Wide.Enqueue(t.Context(), gen.WideParams{})
	r.Must(errors.Join(err, tx.Commit(t.Context())))
	if last := log.ended[0][len(log.ended[0])-1].Message; !strings.HasPrefix(last, "issuing COMMIT PREPARED") {
		t.Error(last)
	}
}

func TestMessagesSurviveARebalanceAndANodesRestart(t *testing.T) {
	const total = 200_000
	cluster := pgtest.Citus(t)
	r := rigAt(t, cluster.Coordinator.URL(), cluster.Coordinator.URL())
	stays, restarts := cluster.Nodes[0], cluster.Nodes[1]
	r.Exec("SELECT citus_drain_node($1, $2, 'block_writes')", restarts.Host, restarts.Port)
	r.fill("wide", total)

	// Handlers go at a few thousand a second until both are over, so that messages are in flight throughout.
	var runs [total + 1]atomic.Int32
	var handled atomic.Int64
	tokens, stopFeeding := trickle(t.Context())
	for _, nodes := range []*framework.Nodes{nil, {}} {
		config := concurrency("wide", 200)
		config.Nodes = nodes
		r.run(buildFor(r, r.Pool, config, gen.WideHandlerFunc(func(_ context.Context, job *framework.Job[gen.Wide]) error {
			<-tokens
			runs[job.Message.N].Add(1)
			handled.Add(1)
			return nil
		})))
	}
	defer stopFeeding()
	more := func(n int64) {
		goal := handled.Load() + n
		r.Until(fmt.Sprint(goal, " messages"), func() bool { return handled.Load() >= goal })
	}
	more(2000)
	r.Exec("SELECT citus_set_node_property($1, $2, 'shouldhaveshards', true)", restarts.Host, restarts.Port)
	before := handled.Load()
	r.Exec("SELECT rebalance_table_shards('queue.wide', shard_transfer_mode => 'force_logical', rebalance_strategy => 'by_shard_count')")
	r.expect("4", "SELECT count(*) FROM citus_shards WHERE table_name = 'queue.wide'::regclass AND nodeport = $1", restarts.Port)
	t.Logf("%d ran during the rebalance", handled.Load()-before)

	more(2000)
	r.Must(restarts.Crash())
	more(15_000) // far more than were leased, and for longer than a lease
	t.Logf("port %d went on alone, up to %d", stays.Port, handled.Load())
	r.Must(restarts.Restart(t.Context()))
	stopFeeding()
	r.untilDrained("wide")
	twice := 0
	for n := 1; n <= total; n++ {
		if runs[n].Load() == 0 {
			t.Fatalf("message %d was lost", n)
		}
		twice += int(runs[n].Load() - 1)
	}
	// Only those whose leases lapsed while their node was away can run again.
	if t.Logf("%d ran again", twice); twice > 2000 {
		t.Error("too many")
	}
	r.expect("0", "SELECT count(*) FROM queue.wide")
}

// trickle gives 3,000 tokens a second and, once it is stopped, any number.
func trickle(ctx context.Context) (<-chan struct{}, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	tokens := make(chan struct{}, 30)
	go func() {
		defer close(tokens)
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			for range cap(tokens) - len(tokens) {
				tokens <- struct{}{}
			}
		}
	}()
	return tokens, stop
}
