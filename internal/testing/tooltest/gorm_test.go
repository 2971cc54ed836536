package tooltest

import (
	"errors"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestEnqueueCommitsWithAGORMTransaction(t *testing.T) {
	for _, prepare := range []bool{false, true} {
		url := pgtest.URL(t)
		pool := pgtest.Connect(t, url)
		if err := gen.Migrate(t.Context(), pool); err != nil {
			t.Fatal(err)
		}
		db, err := gorm.Open(postgres.Open(url), &gorm.Config{PrepareStmt: prepare})
		if err != nil {
			t.Fatal(err)
		}
		many := make([]gen.GreetParams, 6000) // more than one statement takes
		for i := range many {
			many[i].Name = "many"
		}
		for _, outcome := range []error{errors.New("roll back"), nil} {
			err := db.Transaction(func(tx *gorm.DB) error {
				client := gen.NewClient(nil).WithSQL(tx.Statement.ConnPool)
				_, errOne := client.Greet.Enqueue(t.Context(), gen.GreetParams{Name: "one"})
				_, errMany := client.Greet.EnqueueMany(t.Context(), many)
				if err := errors.Join(errOne, errMany); err != nil {
					t.Error(err)
				}
				return outcome
			})
			if !errors.Is(err, outcome) {
				t.Fatal(err)
			}
		}
		plantest.Expect(t, pool, "SELECT count(*)::text FROM queue.greet", "6001")
	}
}
