package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// migratable writes a project with one queue and its migration.
func migratable(t *testing.T) string {
	const declaration = "CREATE TABLE queue.job (a integer);"
	dir := t.TempDir()
	for folder, files := range map[string]fs.FS{
		".": fstest.MapFS{
			"go.mod":         {Data: []byte("module example.com/shop\n\ngo 1.26\n")},
			"schema/job.sql": {Data: []byte(declaration)},
		},
		"gen/migrations": plantest.New(t, project.Native, declaration).FS(),
	} {
		if err := os.CopyFS(filepath.Join(dir, folder), files); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// expectOutput runs a command, and returns what it printed on either stream.
func expectOutput(t *testing.T, code int, want string, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := Main(args, &out, &out); got != code || !strings.Contains(out.String(), want) {
		t.Fatalf("qgen %q: want exit code %d and %q, got %d and:\n%s", args, code, want, got, &out)
	}
	return out.String()
}

func TestMigrateAndGrants(t *testing.T) {
	dir, url := migratable(t), pgtest.URL(t)
	pool := pgtest.Connect(t, url)
	expectOutput(t, 0, "CREATE TABLE queue.job", "migrate", dir, "--dry-run", "--database-url", url)
	t.Setenv("DATABASE_URL", url)
	expectOutput(t, 0, "0001_create_queues.sql  pending", "migrate", dir, "--status")
	expectOutput(t, 0, "applied 0001_create_queues.sql", "migrate", dir)
	expectOutput(t, 0, "up to date", "migrate", dir)
	expectOutput(t, 0, "0001_create_queues.sql  applied 2", "migrate", dir, "--status")
	plantest.Exec(t, pool, "INSERT INTO qgen.migrations (namespace, version, checksum) VALUES ('queue', 2, '')")
	expectOutput(t, 0, "another project uses the namespace queue", "migrate", dir)
	plantest.Exec(t, pool, "INSERT INTO queue.job VALUES (7); TRUNCATE qgen.migrations")
	expectOutput(t, 1, "qgen migrate --adopt", "migrate", dir)
	expectOutput(t, 0, "as 0001_create_queues.sql leaves them", "migrate", dir, "--adopt")

	role := plantest.Strings(t, pool, "SELECT current_user::text")[0]
	plantest.Exec(t, pool, expectOutput(t, 0, "GRANT INSERT", "grants", dir, "--producer", role, "--worker", role))
	expectOutput(t, 1, "pass --producer ROLE", "grants", dir)
	expectOutput(t, 1, "is not a role's name", "grants", dir, "--worker", "a\nb")
}

func TestMigrateNeverPrintsPassword(t *testing.T) {
	dir := migratable(t)
	t.Setenv("DATABASE_URL", "")
	expectOutput(t, 1, "set DATABASE_URL", "migrate", dir)
	// The host is a folder with no socket in it, so nothing is ever reached.
	host := t.TempDir()
	for url, want := range map[string]string{
		"postgres://me:s3cret@/db?host=" + host:            "reaching the database",
		"postgres://me:s3cret%zz@/db?host=" + host:         "URL is not valid",
		"postgres://me:1/s3cret@x/db?host=" + host:         "URL is not valid",
		"password = s3cret port=none host=" + host:         "URL is not valid",
		"postgres:///?port=x&password=s3cret&host=" + host: "URL is not valid",
	} {
		t.Setenv("DATABASE_URL", url)
		if out := expectOutput(t, 1, want, "migrate", dir) + expectOutput(t, 0, "--dry-run", "migrate", "--help"); strings.Contains(out, "s3cret") {
			t.Errorf("printed the password: %s", out)
		}
	}
}
