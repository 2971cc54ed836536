package pgtest

import (
	"context"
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

func TestEachCopyOfATemplateStartsAsItWasSetUp(t *testing.T) {
	setUps := 0
	template := NewTemplate(func(ctx context.Context, pool *pgxpool.Pool) error {
		setUps++
		_, err := pool.Exec(ctx, "CREATE TABLE counter AS SELECT 0 AS n")
		return err
	})
	for range 2 {
		var n int
		if err := Connect(t, template.URL(t)).QueryRow(t.Context(), "UPDATE counter SET n = n + 1 RETURNING n").Scan(&n); err != nil || n != 1 || setUps != 1 {
			t.Errorf("the counter is %d after %d set-ups, error: %v", n, setUps, err)
		}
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
