//go:build pgbouncer

package pgbouncer_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/testing/pgbouncer"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// ownerOf makes the test binary a process that starts a pooler for a database, and prints its URL.
const ownerOf = "QGEN_TEST_POOLER_FOR"

func TestMain(m *testing.M) {
	if database := os.Getenv(ownerOf); database != "" {
		server, err := pgconn.ParseConfig(database)
		if err != nil {
			log.Fatal(err)
		}
		server.RuntimeParams = map[string]string{"search_path": "it's"}
		pooler, err := pgbouncer.Start(context.Background(), pgbouncer.Config{Server: server, Connections: 1})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(pooler.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		log.Fatal(pooler.Stop())
	}
	os.Exit(pgtest.Main(m))
}

func TestPoolerSharesASessionAndEndsWithItsOwner(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	owner := exec.CommandContext(ctx, os.Args[0])
	owner.Env, owner.Stderr = append(os.Environ(), ownerOf+"="+pgtest.URL(t)), os.Stderr
	_, err := owner.StdinPipe()
	must(err)
	out, err := owner.StdoutPipe()
	must(err)
	must(owner.Start())
	url, err := bufio.NewReader(out).ReadString('\n')
	must(err)

	var conn *pgconn.PgConn
	var seen [2]string
	for i := range seen {
		conn, err = pgconn.Connect(ctx, strings.TrimSpace(url))
		must(err)
		defer conn.Close(ctx)
		results, err := conn.Exec(ctx, "SELECT pg_backend_pid() || ' ' || current_setting('search_path')").ReadAll()
		must(err)
		seen[i] = string(results[0].Rows[0][0])
	}
	if seen[0] != seen[1] || !strings.HasSuffix(seen[0], " it's") {
		t.Errorf("two clients saw %q", seen)
	}

	must(owner.Process.Kill())
	_ = owner.Wait()
	if err := conn.WaitForNotification(ctx); ctx.Err() != nil || !conn.IsClosed() {
		t.Errorf("the pooler outlived its owner: %v", err)
	}
}
