package plan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

var seeds = flag.Int("seeds", 5, "how many random histories to try")

func TestRandomEditsEqualFresh(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := &randomSchema{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			r.addEnum()
			r.addDomain()
			r.addQueue()
			format := pick(r, []project.Format{project.Native, project.Goose, project.GolangMigrate})
			pool, p := pgtest.Pool(t), plantest.New(t, format, r.String())
			p.Migrate(t, pool)
			for range 12 {
				editAndMigrate(t, r, p, pool)
			}
		})
	}
}

func editAndMigrate(t *testing.T, r *randomSchema, p *plantest.Project, pool *pgxpool.Pool) {
	value := func(c *item, row int) int { return (c.id+row)%3 + 1 }
	for _, q := range r.queues {
		plantest.Exec(t, pool, "DELETE FROM "+q.qualified())
		for row := range 2 {
			plantest.Exec(t, pool, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", q.qualified(),
				q.list(func(c *item) string { return sqltext.Name(c.name) }),
				q.list(func(c *item) string { return c.constant(value(c, row)) })))
		}
	}
	before, names := r.String(), map[int]string{}
	r.walk(func(_ string, i *item) { names[i.id] = i.name })
	r.settled = r.ids
	for range 1 + r.IntN(10) {
		r.edit()
	}
	var confirm plan.Confirmations
	r.walk(func(prefix string, i *item) {
		if was, ok := names[i.id]; ok && was != i.name {
			confirm.Renames = append(confirm.Renames, prefix+was+"="+i.name)
		} else if !ok && prefix != "" && (i.notNull || i.ref != nil) {
			i.fallback = 1 // the queued messages need a value for a new column
		}
	})
	defer func() {
		if t.Failed() {
			t.Logf("from:\n%sto:\n%s", before, r)
		}
	}()

	// The flags that a refusal names must be exactly those needed.
	if _, err := p.Try(t, r.String(), confirm); err != nil {
		for _, m := range breakingFlag.FindAllStringSubmatch(err.Error(), -1) {
			confirm.Breaking = append(confirm.Breaking, shellUnquote.Replace(m[1]))
		}
		p.Generate(t, r.String(), confirm)
	}
	if err := migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Force: true}); err != nil {
		t.Fatal(err)
	}
	p.CheckFresh(t, pool)
	for _, q := range r.queues {
		for _, c := range q.parts {
			if _, kept := names[c.id]; kept {
				plantest.Expect(t, pool, fmt.Sprintf("SELECT btrim(%s::text, '{}') FROM %s WHERE q_state = 'queued' ORDER BY q_id",
					sqltext.Name(c.name), q.qualified()), fmt.Sprint(value(c, 0)), fmt.Sprint(value(c, 1)))
			}
		}
	}
}

var (
	breakingFlag = regexp.MustCompile(`(?m)--allow-breaking (.*)$`)
	shellUnquote = strings.NewReplacer(`'\''`, `'`, `'`, ``)
)
