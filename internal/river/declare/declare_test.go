package declare

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/project"
)

var update = flag.Bool("update", false, "rewrite the expected files")

func compare(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got):\n%s", file, err, diff)
	}
}

func read(t *testing.T, dir, pattern string) *Import {
	t.Helper()
	im, err := Read(t.Context(), dir, []string{pattern})
	if err != nil {
		t.Fatal(err)
	}
	return im
}

// Those projects' own tests move and run jobs with these declarations.
func TestProjectsHaveWhatIsImported(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"../../../examples/fromriver", "../../testing/fixture/river"} {
		for _, q := range read(t, dir, "./jobs").Queues {
			compare(t, filepath.Join(dir, "schema", q.Name+".sql"), q.SQL("queue"))
		}
	}
}

func TestWhatCannotBeCarriedIsListedAndTheRestIsValid(t *testing.T) {
	t.Parallel()
	im, dir := read(t, "testdata/odd", "."), t.TempDir()
	const own = "CREATE TABLE jobs.shape (sides integer);\n"
	for name, text := range map[string]string{"go.mod": "module example.com/shop\n", "qgen.yaml": "namespace: jobs\nschema: sql\n"} {
		if err := create(filepath.Join(dir, name), text); err != nil {
			t.Fatal(err)
		}
	}
	err := create(filepath.Join(dir, "sql/own.sql"), own)
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.Load(dir)
	if err == nil {
		err = im.Write(p)
	}
	if err == nil {
		_, err = check.Project(p)
	}
	if err != nil {
		t.Fatal(err)
	}
	got := im.Notes.Err().Error() + "\n"
	for _, q := range im.Queues {
		text, err := os.ReadFile(filepath.Join(dir, q.File))
		if err != nil || q.Kept != (string(text) == own) {
			t.Errorf("%s: kept is %t; %v", q.File, q.Kept, err)
		}
		got += "\n== " + q.File + "\n" + string(text)
	}
	compare(t, "testdata/odd.txt", got)
}

func TestNothingToImport(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{"../bridge": "found no JobArgs types", "./missing": "does not load"} {
		if _, err := Read(t.Context(), ".", []string{pattern}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}
