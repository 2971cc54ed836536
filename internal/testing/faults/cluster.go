//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/pg/localpg"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// cluster is a private server, and the proxy that producers and workers reach it through.
type cluster struct {
	primary *localpg.Server
	nodes   []pgtest.Node // if it is the coordinator of Citus. They are reached without the proxy.
	proxy   *faultproxy.Proxy
	url     string // the proxy's
}

// No fault here stops the operating system, so fsync would only slow the run down.
var settings = map[string]string{
	"fsync": "off", "max_connections": "170", "autovacuum_naptime": "10s", "wal_keep_size": "256MB", "wal_retrieve_retry_interval": "100ms",
}

func startCluster(ctx context.Context, citus bool) (c *cluster, err error) {
	servers := new(pgtest.Cluster)
	if citus {
		servers, err = startCitus(ctx)
	} else {
		servers.Coordinator, err = localpg.Start(ctx, localpg.Config{Settings: settings})
	}
	if err != nil {
		return nil, err
	}
	c = &cluster{primary: servers.Coordinator, nodes: servers.Nodes}
	address, err := url.Parse(c.primary.URL())
	config := configOf(c.primary)
	if err == nil {
		c.proxy, err = faultproxy.Start(config, 0)
	}
	if err != nil {
		return nil, errors.Join(err, servers.Stop())
	}
	address.Host = fmt.Sprintf("%s:%d", config.Host, config.Port)
	c.url = address.String()
	return c, nil
}

func configOf(server *localpg.Server) *pgconn.Config {
	config, _ := pgconn.ParseConfig(server.URL()) // a private server's URL is valid
	return config
}

func (c *cluster) close() error {
	c.proxy.Close()
	return (&pgtest.Cluster{Coordinator: c.primary, Nodes: c.nodes}).Stop()
}

// connect passes by the proxy. It waits for room, as connections that went silent can fill the server for a while.
func connect(ctx context.Context, server *localpg.Server) (*pgx.Conn, error) {
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		conn, err := pgx.Connect(ctx, server.URL())
		if sqlstate.Code(err) != sqlstate.TooManyConnections || time.Now().After(deadline) {
			return conn, err
		}
	}
}

func direct(ctx context.Context, server *localpg.Server, do func(*pgx.Conn) error) error {
	conn, err := connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return do(conn)
}

func execute(ctx context.Context, server *localpg.Server, statements ...string) error {
	return direct(ctx, server, func(conn *pgx.Conn) error {
		for _, sql := range statements {
			if _, err := conn.Exec(ctx, sql); err != nil {
				return fmt.Errorf("%s: %w", sql, err)
			}
		}
		return nil
	})
}

var errNever = errors.New("it did not come true in time")

// until waits for a query to return true.
func until(ctx context.Context, server *localpg.Server, patience time.Duration, sql string) error {
	return direct(ctx, server, func(conn *pgx.Conn) error {
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			var is bool
			if err := conn.QueryRow(ctx, sql).Scan(&is); err != nil || is {
				return err
			}
		}
		return fmt.Errorf("%s: %w", sql, errNever)
	})
}

// standby returns a copy of the primary that follows it.
func (c *cluster) standby(ctx context.Context) (*localpg.Server, error) {
	return localpg.Start(ctx, localpg.Config{Settings: settings, StandbyOf: c.primary})
}

// synchronize returns once the primary acknowledges no commit, and has acknowledged none, that its standby lacks.
func (c *cluster) synchronize(ctx context.Context) error {
	err := execute(ctx, c.primary, "ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()")
	if err == nil {
		err = until(ctx, c.primary, time.Minute, "SELECT count(*) > 0 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'")
	}
	if err != nil {
		return err
	}
	// The checkpointer is what makes commits wait, and has the setting once it has run. The last statement is such a commit.
	return execute(ctx, c.primary, "CHECKPOINT", "SELECT pg_logical_emit_message(true, 'faults', '')")
}
