package migrate_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestValuesReachANewTypeByFixedSettings(t *testing.T) {
	t.Parallel()
	url := pgtest.Configured(t, "LATIN1", pgtest.OddSettings...)
	pool, watcher := pgtest.Connect(t, url), pgtest.Connect(t, url, func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["client_encoding"] = "UTF8" })
	p := plantest.New(t, project.Native, `CREATE TABLE queue.job ("prénom" text DEFAULT 'Zoë', a float8, b date, c interval, d bytea);`)
	p.Migrate(t, pool)
	plantest.Exec(t, watcher, `INSERT INTO queue.job (a, b, c, d) VALUES (0.1234567891, '2030-01-02', '26 hours 1 day', 'ab')`)
	p.Generate(t, `CREATE TABLE queue.job ("prénom" text DEFAULT 'Zoë', a text, b text, c text, d text);`,
		plan.Confirmations{Breaking: []string{"job.a", "job.b", "job.c", "job.d"}})
	p.Migrate(t, pool)
	plantest.Expect(t, watcher, `SELECT concat_ws('|', "prénom", a, b, c, d) FROM queue.job`, `Zoë|0.1234567891|2030-01-02|1 day 26:00:00|\x6162`)
}
