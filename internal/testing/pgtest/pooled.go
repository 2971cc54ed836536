package pgtest

import (
	"context"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/pgbouncer"
)

// Pooling describes a PgBouncer in transaction mode, and how to use it.
type Pooling struct {
	Connections int    // to the server
	InTurn      bool   // see [pgbouncer.Config]
	Mode        string // the URL's default_query_exec_mode
}

// poolers has the pgbouncer.Config of each running pooler, by its password.
var poolers sync.Map

// Pooled returns a URL that reaches a database through a PgBouncer, which stops when the test ends.
func Pooled(t testing.TB, database string, pooling Pooling) string {
	t.Helper()
	server := parse(t, database)
	url := startPooler(t, pgbouncer.Config{Server: server, Connections: pooling.Connections, InTurn: pooling.InTurn})
	return url + "&default_query_exec_mode=" + pooling.Mode
}

func startPooler(t testing.TB, config pgbouncer.Config) (url string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	pooler, err := pgbouncer.Start(ctx, config)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	password := parse(t, pooler.URL()).Password
	poolers.Store(password, config)
	t.Cleanup(func() {
		poolers.Delete(password)
		if err := pooler.Stop(); err != nil {
			t.Errorf("pgtest: stop PgBouncer: %v", err)
		}
	})
	return pooler.URL()
}

// carrySettings gives a pool behind PgBouncer the settings that PgBouncer would
// refuse from it, by moving it to a pooler whose server connections have them.
func carrySettings(t testing.TB, pool *pgxpool.Config) {
	t.Helper()
	client := &pool.ConnConfig.Config
	found, ok := poolers.Load(client.Password)
	if !ok {
		return
	}
	config := found.(pgbouncer.Config)
	config.Server = config.Server.Copy()
	asked := len(client.RuntimeParams)
	maps.DeleteFunc(client.RuntimeParams, func(name, value string) bool {
		switch strings.ToLower(name) {
		case "application_name", "client_encoding", "datestyle", "standard_conforming_strings", "timezone":
			return false
		}
		config.Server.RuntimeParams[name] = value
		return true
	})
	if len(client.RuntimeParams) < asked {
		moved := parse(t, startPooler(t, config))
		client.Port, client.Password = moved.Port, moved.Password
	}
}

func parse(t testing.TB, url string) *pgconn.Config {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	return &config.ConnConfig.Config
}
