package gomod

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/usertest"
)

func newModule(t *testing.T, files map[string]string) string {
	t.Helper()
	t.Setenv(sourceVariable, "")
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func goMod(t *testing.T, dir string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustGo(t *testing.T, dir string, args ...string) {
	t.Helper()
	if _, err := runGo(t.Context(), dir, nil, args...); err != nil {
		t.Fatal(err)
	}
}

func TestRequireAddsWhatIsMissingAtQgensVersions(t *testing.T) {
	imports := []string{"context", "shop/types", Qgen + "/framework", "github.com/jackc/pgx/v5/pgxpool", "github.com/google/wire", "github.com/google/uuid", "go.opentelemetry.io/otel"}
	code := "package shop\n"
	for _, path := range imports[2:] {
		code += "import _ \"" + path + "\"\n"
	}
	dir := newModule(t, map[string]string{"go.mod": "// Mine.\nmodule shop\n\ngo 1.22\n", "shop.go": code})

	notes, err := Require(t.Context(), dir, imports)
	if err != nil {
		t.Fatal(err)
	}
	own, err := read(usertest.Checkout)
	if err != nil {
		t.Fatal(err)
	}
	added := []string{Qgen + " " + unversioned}
	for _, r := range own.Require {
		if slices.Contains(ours, r.Mod.Path) {
			added = append(added, r.Mod.Path+" "+r.Mod.Version)
		}
	}
	want := []string{"raised the go line of go.mod from 1.22 to " + goLine(own) + ", which qgen needs"}
	for _, module := range added {
		want = append(want, "added "+module+" to go.mod")
	}
	if slices.Sort(want); !slices.Equal(notes, want) {
		t.Errorf("got %q, want %q", notes, want)
	}
	text := goMod(t, dir)
	if !strings.HasPrefix(text, "// Mine.\n") || slices.ContainsFunc(added, func(m string) bool { return !strings.Contains(text, m+"\n") }) {
		t.Errorf("go.mod lost its comment, or marks an import as indirect:\n%s", text)
	}
	mustGo(t, dir, "build", "-mod=readonly", ".")

	t.Setenv("PATH", "")
	if added, err := Require(t.Context(), dir, imports); added != nil || err != nil || goMod(t, dir) != text {
		t.Errorf("with nothing missing and no go command: added %q, error %v", added, err)
	}
}

func TestApplicationIsToldWhatWasRaisedAndStillResolves(t *testing.T) {
	dir := newModule(t, map[string]string{
		"go.mod":       "module example.com/shop\n\ngo 1.24\n\nrequire " + river + " v0.19.0\n",
		"shop.go":      "package shop\n\nimport _ \"" + river + "\"\n",
		"shop_test.go": "//go:build slow\n\npackage shop\n\nimport _ \"golang.org/x/text/width\"\n",
	})
	mustGo(t, dir, "get", "-t", ".")
	notes, err := Require(t.Context(), dir, []string{Qgen + "/framework"})
	if err != nil {
		t.Fatal(err)
	}
	said := strings.Join(notes, "\n")
	for _, want := range []string{"raised " + river + " from v0.19.0 to v0.21.0", "river migrate-up", "golang.org/x/sync from v0.12.0", "go line of go.mod from 1.24 to"} {
		if !strings.Contains(said, want) {
			t.Errorf("want %q in:\n%s", want, said)
		}
	}
	mustGo(t, dir, "list", "-mod=readonly", "-deps", "-test", "-tags=slow", "./...")
}

func TestCommandsThatAreLeftToRunAreNamed(t *testing.T) {
	dir := newModule(t, map[string]string{"go.mod": "module shop\n\ngo 1.24\n", "go.work": "go 1.24\n\nuse .\n", "vendor/modules.txt": ""})
	notes, err := Require(t.Context(), dir, []string{Qgen + "/framework"})
	if said := strings.Join(notes, "\n"); err != nil || !strings.Contains(said, "run `go mod vendor`") || !strings.Contains(said, "run `go work use`") {
		t.Fatalf("error %v, after:\n%s", err, said)
	}
	mustGo(t, dir, "work", "use")
	mustGo(t, dir, "list", "-deps", Qgen+"/framework")
}

func TestRequireInQgensOwnModuleDoesNothing(t *testing.T) {
	t.Setenv("PATH", "")
	if added, err := Require(t.Context(), usertest.Checkout, []string{Qgen + "/framework", "github.com/jackc/pgx/v5"}); added != nil || err != nil {
		t.Errorf("added %q, error %v", added, err)
	}
}

func TestFailureLeavesTheModuleAsItWas(t *testing.T) {
	const before = "module shop\n\ngo 1.26.0\n"
	for name, c := range map[string]struct {
		needs Needs
		want  string
	}{
		"user's package":  {Needs{Imports: []string{"example.com/money"}}, "run `go get example.com/money`"},
		"malformed path":  {Needs{Imports: []string{"-x"}}, "malformed import path"},
		"wrong checkout":  {Needs{Imports: []string{Qgen + "/framework"}, Checkout: t.TempDir()}, "is not a checkout of qgen"},
		"no such package": {Needs{Imports: []string{Qgen + "/absent"}}, Qgen + "/absent"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOPROXY", "off")
			dir := newModule(t, map[string]string{"go.mod": before})
			if _, err := Provide(t.Context(), dir, c.needs); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want one with %q", err, c.want)
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 1 || goMod(t, dir) != before {
				t.Errorf("left %v, with go.mod:\n%s", entries, goMod(t, dir))
			}
		})
	}
}

func TestCheckoutAround(t *testing.T) {
	checkout := newModule(t, map[string]string{"go.mod": "module " + Qgen + "\n"})
	for path, want := range map[string]string{
		checkout:                               checkout,
		filepath.Join(checkout, "bin", "qgen"): checkout,
		filepath.Dir(checkout):                 "",
		Qgen + "/internal/compiler/generate/gomod/source.go": "", // as -trimpath leaves it
	} {
		if got := checkoutAround(path); got != want {
			t.Errorf("checkoutAround(%q) = %q, want %q", path, got, want)
		}
	}
}
