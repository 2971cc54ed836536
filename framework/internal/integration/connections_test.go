package integration

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// queryModes are those that a rig's URL can carry.
var queryModes = func() []pgx.QueryExecMode {
	stateless := []pgx.QueryExecMode{pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol}
	if throughPgBouncer {
		return stateless
	}
	return slices.Concat([]pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec}, stateless)
}()

// watchDirectly takes the rig's own statements past any pooler. Its client stays behind it.
func (r *rig) watchDirectly() { r.Pool = pgtest.Connect(r, r.direct) }

// proxied returns a pool whose connections go through a proxy.
func (r *rig) proxied(configure ...func(*pgxpool.Config)) (*pgxpool.Pool, *faultproxy.Proxy) {
	return r.proxiedTo(r.url, configure...)
}

func (r *rig) proxiedTo(url string, configure ...func(*pgxpool.Config)) (*pgxpool.Pool, *faultproxy.Proxy) {
	config := pgtest.Connect(r, url, configure...).Config()
	proxy, err := faultproxy.Start(&config.ConnConfig.Config, 0)
	r.Must(err)
	r.Cleanup(proxy.Close)
	pool, err := pgxpool.NewWithConfig(r.Context(), config)
	r.Must(err)
	r.Cleanup(pool.Close)
	return pool, proxy
}

// openSQL connects with a driver of database/sql.
func (r *rig) openSQL(driver string) (*sql.DB, error) {
	if driver == "postgres" {
		// This is how lib/pq sends a statement and its arguments together.
		return sql.Open(driver, strings.Replace(r.url, "default_query_exec_mode=exec", "binary_parameters=yes", 1))
	}
	return sql.Open(driver, r.url)
}

// begin opens a transaction on a direct connection of its own, and runs sql in it.
func (r *rig) begin(sql string) pgx.Tx {
	r.Helper()
	tx, err := pgtest.Connect(r, r.direct).Begin(r.Context())
	r.Must(err)
	r.Cleanup(func() { _ = tx.Rollback(context.WithoutCancel(r.Context())) })
	_, err = tx.Exec(r.Context(), sql)
	r.Must(err)
	return tx
}
