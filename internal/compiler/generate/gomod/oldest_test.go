package gomod

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// This is why go.mod requires no older pgx: before 5.13, database/sql is told to send the statement again.
func TestRequiredPgxDoesNotRepeatAnEnqueueWhoseReplyIsLost(t *testing.T) {
	pool := queuetest.Database(t, gen.Migrate)
	config := pool.Config().ConnConfig
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	proxy, err := faultproxy.Start(&config.Config, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Close()
	db := stdlib.OpenDB(*config)
	defer db.Close()
	proxy.SwallowReply("q_id")
	if _, err := gen.NewClient(pool).WithSQL(db).Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Ada"}); err == nil {
		t.Error("the enqueue did not fail")
	}
	plantest.Expect(t, pool, "SELECT count(*) FROM queue.greet", "1")
}
