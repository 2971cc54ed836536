package generate_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestNewMigrationOfTheApplicationChangesNothing(t *testing.T) {
	t.Parallel()
	dir, _ := newProject(t, "CREATE TABLE queue.mail (id bigint) WITH (cancel_unless = 'EXISTS (SELECT FROM member m WHERE m.id = mail.id)');")
	write(t, filepath.Join(dir, "qgen.yaml"), "app_schema: db")
	write(t, filepath.Join(dir, "db", "1 [first].SQL"), "CREATE TABLE member (id bigint NOT NULL);")
	write(t, filepath.Join(dir, "queries", "mine.sql"), "-- name: Members :many\nSELECT id FROM member;")
	mustRun(t, dir, generate.Options{})
	write(t, filepath.Join(dir, "db", "2.sql"), `CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE pet (mood mood);
		CREATE VIEW pets AS TABLE pet; ALTER TABLE member ADD COLUMN mood mood;`)
	same(t, "stale", nil, mustRun(t, dir, generate.Options{Check: true}))
}

func TestDoubtfulTypesAreWarnedOf(t *testing.T) {
	t.Parallel()
	dir, schema := newProject(t, "CREATE TABLE queue.note (); CREATE TABLE sale (id bigint NOT NULL, price integer NOT NULL, at date);")
	queries := filepath.Join(dir, "queries", "push_android.sql")
	write(t, queries, `-- name: Total :many
SELECT sum(price) FROM sale GROUP BY at;
-- name: Figures :one
SELECT min(at),
       max(id) + 1,
       avg(price),
       coalesce(sum(id), 0),
       coalesce(sum(id), 0)::bigint
FROM sale;
-- name: Load :copyfrom
INSERT INTO sale (id, at) VALUES ($1, $2);
-- name: Days :batchmany
SELECT at FROM sale WHERE id = $1;`)
	mustRun(t, dir, generate.Options{})
	// The code now has a wrong type, as that of an earlier release could.
	write(t, schema, strings.Replace(read(t, schema), "price integer", "price numeric", 1))
	result, err := run(t, dir, generate.Options{})
	must(t, err)
	golden(t, "testdata/warnings.txt", strings.Join(result.Notes, "\n")+"\n")

	write(t, queries, strings.Replace(read(t, queries), "GROUP BY at", "GROUP BY id", 1))
	_, err = run(t, dir, generate.Options{})
	plantest.Refused(t, err, "Total: column 1 is numeric")
}
