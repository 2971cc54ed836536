//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// citusInjectors need a cluster.
var citusInjectors = map[string]injector{
	"move-shards": (*run).moveShards,
	"kill-node":   (*run).killNode,
	"freeze-node": (*run).freezeNode,
}

// notOnCitus are the faults that replace the server, or leave Citus no connections of its own.
var notOnCitus = []string{"failover", "read-only", "server-full"}

func startCitus(ctx context.Context) (*pgtest.Cluster, error) {
	all := maps.Clone(settings)
	// By default Citus takes a minute to finish the transactions of a server that has crashed.
	maps.Copy(all, map[string]string{"max_connections": "300", "citus.recover_2pc_interval": "1s", "citus.defer_shard_delete_interval": "1s"})
	return pgtest.StartCluster(ctx, 2, all)
}

func (r *run) anyNode() pgtest.Node { return r.cluster.nodes[r.random.IntN(len(r.cluster.nodes))] }

// moveShards moves a shard of each table to the other node.
func (r *run) moveShards(ctx context.Context, _ *verdict.Fault) (err error) {
	for _, table := range []string{"shared", "tenant", "wire", "account"} {
		err = errors.Join(err, execute(ctx, r.cluster.primary, "CALL citus_cleanup_orphaned_resources()", fmt.Sprintf(
			`SELECT citus_move_shard_placement(s.shardid, s.nodename, s.nodeport, n.nodename, n.nodeport, '%s')
			FROM (SELECT * FROM citus_shards WHERE table_name = 'queue.%s'::regclass ORDER BY hashint8(shardid + %d) LIMIT 1) AS s
			JOIN pg_dist_node AS n ON n.groupid <> 0 AND n.nodeport <> s.nodeport`,
			[]string{"block_writes", "force_logical"}[r.random.IntN(2)], table, r.random.Int32())))
	}
	return err
}

func (r *run) killNode(ctx context.Context, _ *verdict.Fault) error {
	node := r.anyNode()
	err := node.Crash()
	r.last(0, 5)
	return errors.Join(err, node.Restart(ctx))
}

// freezeNode stops every process of a node, mostly for longer than a lease. Its connections stay open, and it takes new ones and says nothing.
func (r *run) freezeNode(context.Context, *verdict.Fault) error {
	postmaster := r.anyNode().PID()
	err := syscall.Kill(postmaster, syscall.SIGSTOP)
	children, readErr := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", postmaster))
	signalAll := func(s syscall.Signal) {
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				_ = syscall.Kill(pid, s) // it may have exited
			}
		}
	}
	signalAll(syscall.SIGSTOP)
	r.last(2, 7)
	signalAll(syscall.SIGCONT)
	return errors.Join(err, readErr, syscall.Kill(postmaster, syscall.SIGCONT))
}
