package check

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/text/diag"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func mustCheck(t *testing.T, text string) *model.Schema {
	t.Helper()
	schema, err := SQL("queue", text)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sameModel(t *testing.T, want, got *model.Schema) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(diag.Pos{}, []model.AppFile{})); diff != "" {
		t.Errorf("the models differ (-want +got):\n%s", diff)
	}
}

func run(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	if _, err := pool.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
}

// everything loads the declarations that use every type and kind of expression.
func everything(t *testing.T) (*model.Schema, *pgxpool.Pool) {
	t.Helper()
	text, err := os.ReadFile("testdata/everything.sql")
	if err != nil {
		t.Fatal(err)
	}
	pool := pgtest.Pool(t)
	run(t, pool, string(text))
	return mustCheck(t, string(text)), pool
}

func dump(t *testing.T, pool *pgxpool.Pool) string {
	t.Helper()
	// The server's own pg_dump is sure to be new enough for it.
	program := "pg_dump"
	var bin string
	if pool.QueryRow(t.Context(), "SELECT setting FROM pg_config WHERE name = 'BINDIR'").Scan(&bin) == nil {
		if own, err := exec.LookPath(filepath.Join(bin, program)); err == nil {
			program = own
		}
	}
	command := exec.CommandContext(t.Context(), program, "--schema-only", "--create", "--dbname", pool.Config().ConnString())
	command.Stderr = t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestDumpGivesTheSameModel(t *testing.T) {
	clean, pool := everything(t)
	sameModel(t, clean, mustCheck(t, dump(t, pool)))

	// What qgen writes must be valid with no search_path, and dump to itself.
	var rewrite strings.Builder
	rewrite.WriteString("SET LOCAL search_path = '';")
	replace := func(object string, checks []model.Check) {
		for _, c := range checks {
			fmt.Fprintf(&rewrite, "ALTER %s DROP CONSTRAINT %s; ALTER %[1]s ADD CONSTRAINT %[2]s CHECK (%s);", object, sqltext.Name(c.Name), c.Expr)
		}
	}
	for _, d := range clean.Domains {
		if d.Name != "email" { // PostgreSQL cannot alter a domain that is in an array
			replace("DOMAIN "+sqltext.Name(d.Namespace, d.Name), d.Checks)
		}
	}
	for _, q := range clean.Queues {
		replace("TABLE queue."+q.Name, q.Checks)
		for _, col := range q.Columns {
			if col.Default != "" {
				fmt.Fprintf(&rewrite, "ALTER TABLE queue.%s ALTER %s SET DEFAULT %s;", q.Name, col.Name, col.Default)
			}
		}
	}
	run(t, pool, rewrite.String())
	sameModel(t, clean, mustCheck(t, dump(t, pool)))
}

// The server evaluates each expression as it was declared and as qgen wrote it.
func TestExpressionsKeepTheirMeaning(t *testing.T) {
	schema, pool := everything(t)
	run(t, pool, `
		CREATE TABLE sample (LIKE queue.checks);
		SELECT setseed(0.5);
		CREATE FUNCTION pick(VARIADIC text[]) RETURNS text VOLATILE RETURN $1[1 + floor(random() * (cardinality($1) + 0.3))];
		INSERT INTO sample SELECT pick('-1', '0', '1', '3')::int2, pick('-2', '0', '1', '2', '3', '6')::int, pick('-3', '1', '6', '6000000000')::int8,
			pick('0', '0.1', '2')::real, pick('NaN', '90.5', '-91')::float8, pick('-1.5', '0', '1.49', '1.5', '2000')::numeric,
			pick('', 'a', 'a%', 'ab@c', ' x', '12', 'A_b'), pick('', 'a', 'a ', 'B'), pick('a', 'B'), pick('t', 'f')::bool, pick('ab', 'c')::bytea,
			gen_random_uuid(), pick('2020-01-01', '2021-01-01')::date, pick('2020-01-01', '2021-01-01 12:00')::timestamp,
			pick('2019-12-31 22:00Z', '2019-12-31 23:00Z')::timestamptz, pick('2020-01-02 10:00Z', '2020-01-01 00:00Z')::timestamptz,
			pick('0', '1s', '25h')::interval, pick('{"a": 1}', '{"a": 0, "b": 1}', '[]')::jsonb, pick('192.0.2.1', '::1')::inet, pick('192.0.2.0/24', '::/0')::cidr,
			pick('{}', '{1,2}', '{0,3}')::int[], pick('{a}', '{a@b,NULL}')::text[], pick('{a}', '{c}')::text[], pick('plain', 'festive')::queue.tone,
			pick('plain')::queue.tone, pick('a@b', 'C@d'), pick('{}', '{a@b,a@c,a@d}')::text[], pick('{a}', '{""}')::text[], pick('0', '1')::int, pick('0', '1')::int
		FROM generate_series(1, 400)`)
	same := func(declaredQuery, name, written string) {
		var declared string
		var differing int
		err := pool.QueryRow(t.Context(), declaredQuery, name).Scan(&declared)
		if err == nil {
			err = pool.QueryRow(t.Context(), fmt.Sprintf("SELECT count(*) FROM sample WHERE (%s)::text IS DISTINCT FROM (%s)::text", declared, written)).Scan(&differing)
		}
		if err != nil || differing > 0 {
			t.Errorf("%s and %s differ on %d rows; error: %v", declared, written, differing, err)
		}
	}
	queues := map[string]*model.Queue{}
	for _, q := range schema.Queues {
		queues[q.Name] = q
	}
	for _, c := range queues["checks"].Checks {
		same("SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conname = $1", c.Name, c.Expr)
	}
	for _, col := range queues["defaults"].Columns {
		if col.Default == "" || strings.Contains(col.Default, "random") || strings.Contains(col.Default, "nextval") {
			continue
		}
		same(`SELECT format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod))
			FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE attname = $1`,
			col.Name, "("+col.Default+")::"+col.Type.SQL())
	}
}
