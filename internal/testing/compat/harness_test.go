package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

func TestMain(m *testing.M) {
	sqlc.ServeChild()
	os.Exit(pgtest.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(name...))
	must(t, err)
	return string(content)
}

// thaw copies a project of testdata into a module of its own.
func thaw(t *testing.T, name string) string {
	dir := usertest.NewModule(t)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	return dir
}

func regenerate(t *testing.T, dir string) error {
	p, err := project.Load(dir)
	must(t, err)
	_, err = generate.Run(t.Context(), p, generate.Options{})
	return err
}

// restore makes a database from a frozen project's dump.
func restore(t *testing.T, name string) string {
	url := pgtest.URL(t)
	pool := pgtest.Connect(t, url)
	defer pool.Close()
	plantest.Exec(t, pool, read(t, "testdata", name, "dump.sql"))
	return url
}
