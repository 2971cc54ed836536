package tooltest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// A producer holds its own SQL, which is the same in both languages. So a released one has to fit what later releases make of its database.
func TestAReleasedProducerKeepsWorking(t *testing.T) {
	t.Parallel()
	frozen := filepath.Join(usertest.Checkout, "internal", "testing", "compat", "testdata", "v2")
	dump, err := os.ReadFile(filepath.Join(frozen, "dump.sql"))
	must(t, err)
	url, dir := pgtest.URL(t), usertest.NewModule(t)
	plantest.Exec(t, pgtest.Connect(t, url), string(dump))
	must(t, os.CopyFS(dir, os.DirFS(frozen)))
	for _, args := range [][]string{{"generate", dir}, {"migrate", dir, "--database-url", url}} {
		command(t, usertest.Checkout, nil, append([]string{"go", "run", "./cmd/qgen"}, args...)...)
	}
	env := []string{"DATABASE_URL=" + asURL(t, url), "PYTHONPATH=" + filepath.Join(frozen, "clients")}
	command(t, "", env, cmp.Or(os.Getenv("PYTHON"), "python3"), "testdata/frozen.py")
	plantest.Expect(t, pgtest.Connect(t, url), `SELECT concat_ws(' ',
		(SELECT count(*) FROM queue.mail WHERE n > 70), (SELECT count(*) FROM queue.turn WHERE n = 74), (SELECT note FROM queue.latest WHERE n = 75),
		(SELECT count(*) FROM queue.saga_q_steps WHERE q_value ->> 'cents' = '77'))`, "2 1 second 1")
}
