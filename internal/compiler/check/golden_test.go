package check

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/store/model"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Each folder of testdata is a project, with the errors that it gives in
// errors.txt or its model in model.txt.
func TestFixtures(t *testing.T) {
	folders, err := filepath.Glob("testdata/*/*.txt")
	if err != nil || len(folders) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, expected := range folders {
		t.Run(filepath.Base(filepath.Dir(expected)), func(t *testing.T) {
			schema, err := load(filepath.Dir(expected))
			switch fails := filepath.Base(expected) == "errors.txt"; {
			case fails != (err != nil):
				t.Fatalf("got the error %v", err)
			case fails:
				golden(t, expected, err.Error()+"\n")
			default:
				golden(t, expected, describe(schema))
			}
		})
	}
}

func TestCanonicalForms(t *testing.T) {
	text, err := os.ReadFile("testdata/everything.sql")
	if err != nil {
		t.Fatal(err)
	}
	golden(t, "testdata/everything.txt", describe(mustCheck(t, string(text))))
}

func load(dir string) (*model.Schema, error) {
	p, err := project.Load(dir)
	if err != nil {
		return nil, err
	}
	return Project(p)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got); if that is meant, run with -update:\n%s", name, diff)
	}
}

// describe prints a model without its positions.
func describe(s *model.Schema) string {
	var out strings.Builder
	line := func(doc string, words ...string) {
		if doc != "" {
			words = append(words, fmt.Sprintf("-- %q", doc))
		}
		out.WriteString(strings.Join(words, " ") + "\n")
	}
	value := func(t model.Type, notNull bool, fallback string) string {
		return t.SQL() + map[bool]string{true: " NOT NULL"}[notNull] + strings.TrimSuffix(" DEFAULT "+fallback, " DEFAULT ")
	}
	checks := func(list []model.Check) {
		for _, c := range list {
			line("", "\tcheck", c.Name+":", c.Expr)
		}
	}
	for _, e := range s.Enums {
		line(e.Doc, "enum", e.Namespace+"."+e.Name, e.GoName, fmt.Sprintf("%q", e.Labels))
	}
	for _, d := range s.Domains {
		line(d.Doc, "domain", d.Namespace+"."+d.Name, value(d.Base, d.NotNull, d.Default))
		checks(d.Checks)
	}
	for _, q := range s.Queues {
		line(q.Doc, "queue", s.Namespace+"."+q.Name, q.GoName)
		if q.Options != model.DefaultOptions() {
			line("", fmt.Sprintf("\toptions %+v", q.Options))
		}
		for _, col := range q.Columns {
			words := []string{"\t" + col.Name, col.GoName, value(col.Type, col.NotNull, col.Default)}
			if col.GoType != nil {
				words = append(words, fmt.Sprint(*col.GoType))
			}
			line(col.Doc, words...)
		}
		checks(q.Checks)
		for _, words := range describeFlow(q) {
			line("", "\t"+words)
		}
	}
	for _, f := range s.App {
		line("", "app", f.File)
		for i, text := range strings.Split(f.SQL, "\n") {
			if text != "" {
				line("", fmt.Sprintf("\t%d: %s", i+1, text))
			}
		}
	}
	return out.String()
}

func describeFlow(q *model.Queue) []string {
	var lines []string
	if q.Key != nil {
		lines = append(lines, "key "+storage.List(storage.Names(q.Key)))
	}
	if q.Unique != nil {
		lines = append(lines, "unique "+storage.List(storage.Names(q.Unique)))
	}
	if r := q.Result; r != nil {
		lines = append(lines, fmt.Sprintf("result %s %s %q", r.Name, r.GoName, r.Doc))
		for _, f := range r.Fields {
			lines = append(lines, fmt.Sprintf("\t%s %s %s %q", f.Name, f.GoName, f.Type.SQL(), f.Doc))
		}
	}
	if q.OnFinish != nil {
		lines = append(lines, "on_finish "+q.OnFinish.Queue.Name)
		sources := map[ending.Source]string{
			ending.FromMessage: "message", ending.FromResult: "result", ending.FromID: "id", ending.FromState: "state", ending.FromError: "error",
		}
		for _, fill := range q.OnFinish.Fills {
			lines = append(lines, "\t"+fill.Target.Name+" from "+sources[fill.From])
		}
	}
	return lines
}
