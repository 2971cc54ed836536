package pgtest

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestDatabaseIsPrivateAndDropped(t *testing.T) {
	other := Pool(t)
	var name string
	t.Run("use", func(t *testing.T) {
		pool := Connect(t, URL(t), func(c *pgxpool.Config) { c.MaxConns = 1 })
		if got := pool.Stat().MaxConns(); got != 1 {
			t.Errorf("MaxConns = %d, want 1", got)
		}
		name = pool.Config().ConnConfig.Database
		for _, p := range []*pgxpool.Pool{pool, other} {
			if _, err := p.Exec(t.Context(), "CREATE TABLE mine ()"); err != nil {
				t.Fatal(err)
			}
		}
	})
	var left bool
	if err := other.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&left); err != nil || left {
		t.Errorf("database %s is left: %v, error: %v", name, left, err)
	}
}

func TestWithDatabaseNeverKeepsTheGivenOne(t *testing.T) {
	for _, server := range []string{
		"postgres://u:p@127.0.0.1:1/app?sslmode=disable",
		"postgresql://127.0.0.1?dbname=app",
		"postgres:///app?host=/tmp&database=app",
		"host=127.0.0.1 dbname=app",
		"host=127.0.0.1",
	} {
		got, err := withDatabase(server, "fresh")
		if err != nil {
			t.Fatal(err)
		}
		config, err := pgxpool.ParseConfig(got)
		if err != nil || config.ConnConfig.Database != "fresh" {
			t.Errorf("withDatabase(%q) = %q, which parses with error %v", server, got, err)
		}
	}
}
