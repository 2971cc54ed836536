package scaffold

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
)

func TestMain(m *testing.M) {
	sqlc.ServeChild()
	os.Exit(m.Run())
}

const appModule = "module example.com/app\n\ngo 1.26.0\n"

// tree maps slash-separated paths to their text; a folder's text is empty.
type tree map[string]string

func (files tree) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readTree(t *testing.T, root string) tree {
	t.Helper()
	files := tree{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		var text []byte
		if err == nil && !entry.IsDir() {
			text, err = os.ReadFile(filepath.Join(root, name))
		}
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestChoosePlace(t *testing.T) {
	for name, c := range map[string]struct {
		files             tree
		dir, module       string
		folder, importing string
		newModule         bool
	}{
		"new":                {nil, "a/shop", "", "a/shop", "shop", true},
		"new and named":      {nil, "my shop", "example.com/shop", "my shop", "example.com/shop", true},
		"bare module":        {tree{"go.mod": appModule, "cmd/api/main.go": ""}, ".", "", ".", "example.com/app", false},
		"folder in a module": {tree{"go.mod": appModule, "gen/x.go": ""}, "internal/bg", "", "internal/bg", "example.com/app/internal/bg", false},
		"nested module":      {tree{"go.mod": appModule}, "bg", "example.com/bg", "bg", "example.com/bg", true},
		"qgen's checkout":    {tree{"go.mod": "module github.com/qgen-go/qgen\n"}, "shop", "", "shop", "shop", true},
		"own schema":         {tree{"go.mod": appModule, "schema/a.sql": ""}, ".", "", "jobs", "example.com/app/jobs", false},
		"own gen":            {tree{"go.mod": appModule, "gen/a.go": ""}, ".", "", "jobs", "example.com/app/jobs", false},
		"own queries":        {tree{"go.mod": appModule, "queries/a.sql": ""}, ".", "", "jobs", "example.com/app/jobs", false},
		"own sqlc.json":      {tree{"go.mod": appModule, "sqlc.json": ""}, ".", "", "jobs", "example.com/app/jobs", false},
		"own worker":         {tree{"go.mod": appModule, "cmd/worker/run.go": ""}, ".", "", "jobs", "example.com/app/jobs", false},
		"schema, no module":  {tree{"shop/schema/a.sql": ""}, "shop", "", "shop/jobs", "shop/jobs", true},
	} {
		t.Run(name, func(t *testing.T) {
			root := c.files.write(t)
			p, err := choosePlace(filepath.Join(root, c.dir), c.module)
			if err != nil || p.dir != filepath.Join(root, c.folder) || p.importPath != c.importing || p.newModule != c.newModule {
				t.Errorf("got %+v, error %v", p, err)
			}
		})
	}
}

func TestImportsAreThoseOfTheTemplates(t *testing.T) {
	files, err := render("shop")
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{}
	for _, f := range files {
		for _, match := range regexp.MustCompile(`(?m)^\t"(\w+\.\S+)"$`).FindAllSubmatch(f.text, -1) {
			used[string(match[1])] = true
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(used)), slices.Sorted(slices.Values(imports))); diff != "" {
		t.Errorf("-templates +imports:\n%s", diff)
	}
}

func TestFailedInitChangesNothing(t *testing.T) {
	noCheckout := Options{Checkout: t.TempDir()}
	// This checkout lets go.mod be written before the go command finds nothing in it.
	emptyCheckout := Options{Checkout: tree{"go.mod": "module github.com/qgen-go/qgen\n"}.write(t)}
	t.Setenv("GOPROXY", "off")
	for name, c := range map[string]struct {
		files   tree
		dir     string
		options Options
		want    string
	}{
		"a file":            {tree{"shop": "x"}, "shop", Options{}, "is a file"},
		"odd name":          {nil, `a"b`, Options{}, "--module"},
		"odd module":        {nil, "shop", Options{Module: "a\nreplace b"}, "malformed import path"},
		"reserved name":     {nil, "std", Options{}, "is reserved"},
		"odd folder":        {tree{"go.mod": appModule}, "my jobs", Options{}, "cannot hold Go packages"},
		"other module":      {tree{"go.mod": appModule}, ".", Options{Module: "shop"}, "leave out --module"},
		"again":             {tree{"go.mod": appModule, "qgen.yaml": ""}, ".", Options{}, "a qgen project already"},
		"again, in jobs":    {tree{"go.mod": appModule, "gen/a.go": "", "jobs/qgen.yaml": ""}, ".", Options{}, "a qgen project already"},
		"again, no yaml":    {tree{"go.mod": appModule, "queries/a.gen.sql": ""}, ".", Options{}, "a qgen project already"},
		"jobs is taken":     {tree{"go.mod": appModule, "gen/a.go": "", "jobs/a.go": ""}, ".", Options{}, "name a new folder"},
		"cmd is a file":     {tree{"go.mod": appModule, "cmd": "x"}, ".", Options{}, "cmd"},
		"late, new":         {nil, "a/b/shop", noCheckout, "not a checkout"},
		"late, in a module": {tree{"go.mod": appModule, "go.sum": "", "README.md": "mine", "cmd/api/main.go": "x"}, ".", emptyCheckout, "update go.mod"},
	} {
		t.Run(name, func(t *testing.T) {
			root := c.files.write(t)
			before := readTree(t, root)
			if _, err := Init(t.Context(), filepath.Join(root, c.dir), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want one with %q", err, c.want)
			}
			if diff := cmp.Diff(before, readTree(t, root)); diff != "" {
				t.Errorf("files changed:\n%s", diff)
			}
		})
	}
}

func TestInitKeepsTheUsersFiles(t *testing.T) {
	mine := tree{"README.md": "mine", ".gitignore": "bin/\n", "main.go": "package main\nimport _ \"example.com/not/fetched\"\n"}
	root := mine.write(t)
	if err := os.WriteFile(filepath.Join(root, "go.mod"), []byte(appModule), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Init(t.Context(), root, Options{}); err != nil {
		t.Fatal(err)
	}
	after := readTree(t, root)
	for name, text := range mine {
		if after[name] != text {
			t.Errorf("%s became %q", name, after[name])
		}
		delete(after, name)
	}
	// A path outside these would be left behind by a failed init, and not be checked for first.
	for _, name := range append([]string{".", "cmd", "go.mod", "go.sum"}, claimed...) {
		if _, ok := after[name]; !ok {
			t.Errorf("%s is missing", name)
		}
		for path := range after {
			if path == name || name != "cmd" && strings.HasPrefix(path, name+"/") {
				delete(after, path)
			}
		}
	}
	for path := range after {
		t.Errorf("%s is not among the claimed paths", path)
	}
}
