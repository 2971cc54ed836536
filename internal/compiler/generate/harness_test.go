package generate_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

var update = flag.Bool("update", false, "rewrite the fixtures' expected output")

func TestMain(m *testing.M) {
	sqlc.ServeChild()
	os.Exit(pgtest.Main(m))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, name ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(name...))
	must(t, err)
	return string(content)
}

func write(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(content), 0o666))
}

func run(t testing.TB, dir string, options generate.Options) (generate.Result, error) {
	t.Helper()
	p, err := project.Load(dir)
	must(t, err)
	return generate.Run(t.Context(), p, options)
}

func mustRun(t testing.TB, dir string, options generate.Options) []string {
	t.Helper()
	result, err := run(t, dir, options)
	must(t, err)
	return result.Changed
}

// tree reads every file below dir.
func tree(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = read(t, dir, name)
		}
		return err
	}))
	return files
}

func same[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func golden(t testing.TB, name, got string) {
	t.Helper()
	if *update {
		write(t, name, got)
	}
	same(t, name, read(t, name), got)
}
