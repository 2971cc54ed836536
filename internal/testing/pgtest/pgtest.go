// Package pgtest gives each test an empty database on a real PostgreSQL server:
// the one at DATABASE_URL, or else a private one for the test process.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/localpg"
)

// timeout only keeps a broken server from hanging the tests.
const timeout = 3 * time.Minute

// private is set by serverURL, if it starts a server.
var private *localpg.Server

var serverURL = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("DATABASE_URL"); given != "" {
		return given, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	server, err := localpg.Start(ctx, localpg.Config{Settings: map[string]string{
		"fsync":            "off",
		"full_page_writes": "off",
		"max_connections":  "300",
	}})
	if err != nil {
		return "", err
	}
	private = server
	return server.URL(), nil
})

// Main runs the tests, stops the server if they started one, and returns the
// exit code. Without it in TestMain, the server ends just after the process does.
func Main(m *testing.M) int {
	code := m.Run()
	var err error
	if private != nil {
		err = private.Stop()
	} else {
		err = dropTemplates()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

// Create makes an empty database, and returns its URL and how to drop it.
func Create() (database string, drop func() error, err error) { return create(empty) }

const empty = "TEMPLATE template0 ENCODING 'UTF8'"

// create makes a database with some options of CREATE DATABASE.
func create(options string) (database string, drop func() error, err error) {
	server, err := serverURL()
	if err != nil {
		return "", nil, fmt.Errorf("%w\nto use a server that is already running, set DATABASE_URL", err)
	}
	name := "qgen_test_" + strings.ToLower(rand.Text())
	if database, err = withDatabase(server, name); err != nil {
		return "", nil, err
	}
	if private != nil && private.Major() >= 15 {
		options += " STRATEGY file_copy" // its checkpoints are cheap without fsync, and it writes each page once
	}
	if err := execute(server, "CREATE DATABASE "+name+" "+options); err != nil {
		return "", nil, fmt.Errorf("create a database: %w\nDATABASE_URL must name a running server and a role with CREATEDB; unset it to get a private server", err)
	}
	return database, func() error {
		if err := execute(server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			return fmt.Errorf("drop database %s: %w", name, err)
		}
		return nil
	}, nil
}

// URL makes an empty database, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	return createFor(t, empty)
}

func createFor(t testing.TB, options string) string {
	t.Helper()
	database, drop, err := create(options)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Errorf("pgtest: %v", err)
		}
	})
	return database
}

// Pool connects to a database made by URL.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return Connect(t, URL(t))
}

// Connect opens a pool, which is closed when the test ends.
func Connect(t testing.TB, url string, configure ...func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	for _, apply := range configure {
		apply(config)
	}
	carrySettings(t, config)
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(pool.Close)
	return pool
}

func execute(server, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	// The pool's parser takes out settings, such as pool_max_conns, that the server would refuse.
	config, err := pgxpool.ParseConfig(server)
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// withDatabase points a connection string, in either of its forms, at another database.
func withDatabase(server, name string) (string, error) {
	if _, err := pgxpool.ParseConfig(server); err != nil {
		return "", fmt.Errorf("DATABASE_URL: %w", err)
	}
	if !strings.HasPrefix(server, "postgres://") && !strings.HasPrefix(server, "postgresql://") {
		return server + " dbname=" + name, nil
	}
	u, err := url.Parse(server)
	if err != nil {
		return "", fmt.Errorf("DATABASE_URL: %w", err)
	}
	u.Path = "/" + name
	// These would win over the path.
	if query := u.Query(); query.Has("dbname") || query.Has("database") {
		query.Del("dbname")
		query.Del("database")
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return u.String(), nil
}
