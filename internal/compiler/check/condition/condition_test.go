package condition_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const application = `
CREATE TYPE plan AS ENUM ('free');
CREATE TABLE users (id serial, mail varchar(80), plan plan, age text, gone int, span tstzrange);
ALTER TYPE plan ADD VALUE 'paid';
ALTER TABLE users RENAME TO people;
ALTER TABLE people RENAME mail TO email;
ALTER TABLE people DROP gone, ADD tags text[], ALTER age TYPE integer USING 0;
CREATE TABLE IF NOT EXISTS people (other int);
CREATE TABLE "Order" (id bigint, total numeric) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF "Order" FOR VALUES FROM (0) TO (9);
ALTER TABLE "Order" ADD placed date;
CREATE TABLE twin (LIKE people, extra boolean);
CREATE VIEW payers (n) AS SELECT id, email, coalesce(age, 0), lower(email) FROM people;
CREATE MATERIALIZED VIEW totals AS SELECT o.* FROM "Order" o;
CREATE VIEW steps AS WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 3) SELECT * FROM up;
CREATE SCHEMA crm;
CREATE TABLE notes (body text);
ALTER TABLE notes SET SCHEMA crm;
CREATE FUNCTION crm.consents(text) RETURNS boolean LANGUAGE sql AS 'SELECT true';
`

func declaration(condition string) string {
	return application + `
		CREATE TYPE queue.tone AS ENUM ('plain');
		CREATE TABLE queue.other (recipient text) WITH (delivery = 'at_most_once');
		CREATE TABLE queue.mail (recipient text, person bigint, tone queue.tone, data jsonb, until timestamptz, ids integer[])
		WITH (cancel_unless = ` + sqltext.String(condition) + ");"
}

var accepted = []string{
	"until > now() - interval '1 day' AND q_attempt < 3 AND q_enqueued_at > '2020-01-01' AND mail.q_id > 0 AND queue.mail.person = 1.5",
	"tone = 'plain' OR tone::text LIKE'p\\%' OR 'plain'::queue.tone = tone OR data->>'a' = 'b' OR data ? 'k' OR data @> '{}'",
	"person = ANY (ids) AND person BETWEEN 1 AND 5000000000 AND person NOT IN (1, '2') AND ids[1] IS DISTINCT FROM -person",
	"CASE WHEN person > 0 THEN true END AND coalesce(person > 1, NULL) AND nullif(person, 0) IS NULL AND 'yes'",
	"recipient SIMILAR TO 'a%' OR trim(recipient) LIKE 'a' ESCAPE '!' OR extract(dow FROM until AT TIME ZONE 'UTC') < 6",
	"NOT EXISTS (SELECT 1 FROM people p WHERE p.email = recipient AND plan = 'paid' AND age > 17 AND 'a' = ANY (tags) AND span @> until)",
	`EXISTS (SELECT FROM"Order" JOIN early USING (id) WHERE id = person AND early.placed < until AND public."Order".total > 0)`,
	"EXISTS (SELECT FROM ONLY people NATURAL JOIN twin WHERE email = recipient AND extra AND people IS NOT NULL)",
	"recipient IN (SELECT lower FROM payers WHERE n = person AND payers.coalesce > 1 UNION SELECT body FROM crm.notes ORDER BY lower)",
	"(SELECT sum(total) AS s FROM totals GROUP BY placed HAVING count(*) FILTER (WHERE id > 0) > 1 ORDER BY s LIMIT 1) > 5",
	"EXISTS (SELECT DISTINCT ON (id) p.id, rank() OVER (ORDER BY age) FROM people p, totals ORDER BY id)",
	"EXISTS (SELECT*FROM steps WHERE n = person)",
	"EXISTS (SELECT FROM people p, unnest(p.tags) tag, LATERAL (SELECT p.id) x (k), (VALUES (1)) v WHERE tag = recipient AND k = column1)",
	"(person, recipient) IN (SELECT id, email FROM people) AND crm.consents(recipient) AND pg_catalog.isfinite(until)",
	"NOT EXISTS (SELECT FROM queue.other o WHERE o.recipient = mail.recipient AND o.q_state = 'queued' AND o.q_claimed AND o.q_due_at < now())",
	"NOT EXISTS (SELECT FROM queue.mail later WHERE later.q_id > mail.q_id AND later.q_state <> 'dead')",
	"SELECT extra FROM twin WHERE id = person",
}

// No false alarms: whatever is accepted here also runs, with no search_path.
func TestAcceptedConditionsRun(t *testing.T) {
	pool := pgtest.Pool(t)
	for statement := range strings.SplitSeq(application, ";\n") {
		plantest.Exec(t, pool, statement)
	}
	plantest.New(t, project.Native, declaration("true")).Migrate(t, pool)
	tx := plantest.Hold(t, pool, "SET LOCAL search_path = ''")
	for _, condition := range accepted {
		plantest.Expect(t, tx, fmt.Sprintf("SELECT ((%s) IS TRUE)::text FROM queue.mail", written(t, condition)))
	}
}

func written(t *testing.T, condition string) string {
	t.Helper()
	schema, err := check.SQL("queue", declaration(condition))
	if err != nil {
		t.Fatalf("%v\nin: %s", err, condition)
	}
	return schema.Queues[0].Options.CancelUnless
}

func TestConditionIsOneLine(t *testing.T) {
	for condition, want := range map[string]string{
		"\n EXISTS ( -- why\n SELECT /* a\nb */1 , 2 FROM people\n) -- end": "EXISTS (SELECT 1, 2 FROM public.people)",
		"recipient = $a$it's\n-- name: X :one$a$":                           `recipient = E'it''s\u000a-- name: X :one'`,
		"recipient LIKE'a\\'\n'b'":                                          `recipient LIKE E'a\\b'`,
		"EXISTS (SELECT*FROM people)":                                       "EXISTS (SELECT 1 FROM public.people)",
		"person - -1 >/**/-2":                                               "person - -1 > -2",
	} {
		if got := written(t, condition); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", condition, got, want)
		}
	}
}

// Whatever is accepted is one line, and is written the same way a second time.
func FuzzCondition(f *testing.F) {
	for _, condition := range accepted {
		f.Add(condition)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		schema, err := check.SQL("queue", declaration(condition))
		if err != nil {
			return
		}
		line := schema.Queues[0].Options.CancelUnless
		if again := written(t, line); again != line || strings.ContainsAny(line, "\r\n") {
			t.Errorf("%q gives %q, and that %q", condition, line, again)
		}
	})
}
