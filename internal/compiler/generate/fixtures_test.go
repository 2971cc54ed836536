package generate_test

import (
	"go/format"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// fixtures copies the folders of testdata/kind into a module, and runs a test for each.
func fixtures(t *testing.T, kind string, test func(t *testing.T, source, dir string)) {
	t.Parallel()
	module, root := usertest.NewModule(t), filepath.Join("testdata", kind)
	must(t, os.CopyFS(module, os.DirFS(root)))
	entries, err := os.ReadDir(root)
	must(t, err)
	for _, entry := range entries {
		if entry.Name() != "kit" {
			t.Run(entry.Name(), func(t *testing.T) {
				t.Parallel()
				test(t, filepath.Join(root, entry.Name()), filepath.Join(module, entry.Name()))
			})
		}
	}
}

var version = regexp.MustCompile(`^v\d$`)

// A fixture that works holds projects, and a program that uses them and prints
// output.txt. A project in a folder v2 is an edit of the one in v1.
func TestFixturesThatWork(t *testing.T) {
	fixtures(t, "works", func(t *testing.T, source, dir string) {
		var program, previous string
		for _, name := range slices.Sorted(maps.Keys(tree(t, dir))) {
			if path.Base(name) == "main.go" {
				program = filepath.Join(dir, path.Dir(name))
			}
			if path.Base(path.Dir(name)) != "schema" {
				continue
			}
			project := filepath.Join(dir, path.Dir(path.Dir(name)))
			if version.MatchString(filepath.Base(previous)) {
				must(t, os.CopyFS(filepath.Join(project, "gen"), os.DirFS(filepath.Join(previous, "gen"))))
			}
			var options generate.Options
			options.Confirm.Renames = strings.Fields(tree(t, project)["renames.txt"])
			mustRun(t, project, options)
			same(t, "files that a second run changes", nil, mustRun(t, project, generate.Options{Check: true}))
			previous = project
		}
		for name, content := range tree(t, dir) {
			if strings.HasPrefix(content, "// Code generated") {
				formatted, err := format.Source([]byte(content))
				must(t, err)
				same(t, name+" after gofmt", string(formatted), content)
			}
		}
		if _, stderr, err := usertest.Go(t, dir, nil, "vet", "./..."); err != nil {
			t.Fatal(stderr)
		}
		stdout, stderr, err := usertest.Go(t, program, []string{"DATABASE_URL=" + pgtest.URL(t)}, "run", ".")
		if err != nil {
			t.Fatal(stdout, stderr)
		}
		golden(t, filepath.Join(source, "output.txt"), stdout)
	})
}

// A fixture that fails is a project that gives errors.txt, and is left as it was.
func TestFixturesThatFail(t *testing.T) {
	fixtures(t, "fails", func(t *testing.T, source, dir string) {
		before := tree(t, dir)
		_, err := run(t, dir, generate.Options{})
		if err == nil {
			t.Fatal("it generates")
		}
		golden(t, filepath.Join(source, "errors.txt"), err.Error()+"\n")
		same(t, "the project's files", before, tree(t, dir))
	})
}
