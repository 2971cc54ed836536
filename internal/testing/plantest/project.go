// Package plantest keeps a project in memory, for tests of its migrations.
package plantest

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Project is what a user would have committed.
type Project struct {
	Namespace string
	Format    project.Format
	Schema    *model.Schema
	Record    []byte
	Files     map[string][]byte
	Versions  map[string]int
}

// New returns a project in the namespace "queue" that has generated each of the
// given declarations in turn.
func New(t testing.TB, format project.Format, generations ...string) *Project {
	t.Helper()
	p := &Project{Namespace: "queue", Format: format, Files: map[string][]byte{}}
	for _, sql := range generations {
		p.Generate(t, sql, plan.Confirmations{})
	}
	return p
}

// Branch returns a copy.
func (p *Project) Branch() *Project {
	branch := *p
	branch.Files = maps.Clone(p.Files)
	return &branch
}

// Try plans the declarations, and keeps the result unless it is refused.
func (p *Project) Try(t testing.TB, sql string, confirm plan.Confirmations) (plan.Output, error) {
	t.Helper()
	schema, err := check.SQL(p.Namespace, sql)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, sql)
	}
	out, err := plan.Next(plan.Input{Schema: schema, Format: p.Format, Record: p.Record, Existing: p.Files, Confirm: confirm})
	if err != nil {
		return out, err
	}
	for _, name := range out.Remove {
		delete(p.Files, name)
	}
	maps.Copy(p.Files, out.New)
	p.Schema, p.Record, p.Versions = schema, out.Record, out.Versions
	return out, nil
}

// Generate is [Project.Try] for a change that must be accepted.
func (p *Project) Generate(t testing.TB, sql string, confirm plan.Confirmations) plan.Output {
	t.Helper()
	out, err := p.Try(t, sql, confirm)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// File names the first file of the migration with the given number.
func (p *Project) File(t testing.TB, number int) string {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		if strings.HasPrefix(name, fmt.Sprintf("%04d", number)) {
			return name
		}
	}
	t.Fatalf("there is no migration %d", number)
	return ""
}

// FS returns the migrations folder.
func (p *Project) FS() fs.FS {
	files := fstest.MapFS{}
	for name, content := range p.Files {
		files[name] = &fstest.MapFile{Data: content}
	}
	return files
}

// Migrate applies the migrations, which must succeed.
func (p *Project) Migrate(t testing.TB, pool *pgxpool.Pool) {
	t.Helper()
	if err := migrate.Up(t.Context(), pool, p.Namespace, p.FS(), migrate.Options{}); err != nil {
		t.Fatal(err)
	}
}
