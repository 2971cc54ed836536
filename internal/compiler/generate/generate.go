// Package generate runs the generator's pipeline on a project: check, plan the
// migration, emit, run sqlc, and only then write.
package generate

import (
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/emit/gotype"
	"github.com/qgen-go/qgen/internal/compiler/generate/gomod"
	"github.com/qgen-go/qgen/internal/compiler/generate/userquery"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Options are those of one run.
type Options struct {
	Check     bool // write nothing, and only report what would change
	KeepGoMod bool // do not add what the generated code imports to go.mod
	Confirm   plan.Confirmations
}

// Result is what a run did or, with Options.Check, would do.
type Result struct {
	Changed []string // files written or removed, relative to the project's folder
	Removed []string // those of them that were removed
	Notes   []string // for the user to read
}

// Lines says what became of each file that changed.
func (r Result) Lines() (lines []string) {
	for _, name := range r.Changed {
		verb := "updated "
		if slices.Contains(r.Removed, name) {
			verb = "removed "
		}
		lines = append(lines, verb+name)
	}
	return lines
}

// Run brings a project's generated files up to date. If it fails, they are as they were.
func Run(ctx context.Context, p *project.Project, options Options) (Result, error) {
	checked, err := check.Read(p)
	if err != nil {
		return Result{}, err
	}
	schema := checked.Schema
	routes, typeErr := gotype.Resolve(ctx, p, schema)
	planned, planErr := planMigration(p, schema, options.Confirm)
	queries, queryErr := readUserQueries(p)
	if err := together(typeErr, planErr, queryErr); err != nil {
		return Result{}, err
	}
	emitted, err := emit.Emit(emit.Input{
		Project: p, Schema: schema, DDL: plan.Fresh(schema), Versions: planned.Versions,
		Routes: routes, UserQueries: slices.Sorted(maps.Keys(queries.files)),
	})
	if err != nil {
		return Result{}, err
	}
	code, err := runSqlc(ctx, p, checked, emitted, queries)
	if err != nil {
		return Result{}, err
	}
	doubts, err := userquery.Check(queries.list, checked.Tables, emit.UserDir(p), code, os.DirFS(p.Dir))
	if err != nil {
		return Result{}, err
	}
	maps.Copy(code, emitted.Files)
	if usesWire(p) {
		files, err := emit.Wire(p)
		if err != nil {
			return Result{}, err
		}
		maps.Copy(code, files)
	}

	changes, err := compare(p, code, planned)
	if err != nil {
		return Result{}, err
	}
	result := Result{Changed: changes.names(), Removed: changes.removed(), Notes: append(planned.Notes, doubts...)}
	if len(result.Changed) > 0 {
		result.Notes = append(result.Notes, cautions(schema)...)
	}
	if options.Check {
		return result, nil
	}
	if err := changes.apply(p.Dir); err != nil {
		return Result{}, err
	}
	if !options.KeepGoMod {
		notes, err := gomod.Require(ctx, p.ModuleDir, importsOf(code, p.ImportPath))
		result.Notes = append(result.Notes, notes...)
		if err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("the code is generated, but go.mod lacks what it imports: %v", err))
		}
	}
	return result, nil
}

func recordFile(p *project.Project) string { return path.Join(p.Gen, "schema.json") }

func planMigration(p *project.Project, schema *model.Schema, confirm plan.Confirmations) (plan.Output, error) {
	in := plan.Input{
		Schema: schema, Format: p.Format, Confirm: confirm, Existing: map[string][]byte{},
		RecordPath: recordFile(p), MigrationsDir: p.Migrations,
	}
	dir := os.DirFS(p.Dir)
	var err error
	if in.Record, err = fs.ReadFile(dir, recordFile(p)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return plan.Output{}, err
	}
	names, err := filesIn(dir, p.Migrations)
	if err != nil {
		return plan.Output{}, err
	}
	for _, name := range names {
		if in.Existing[path.Base(name)], err = fs.ReadFile(dir, name); err != nil {
			return plan.Output{}, err
		}
	}
	return plan.Next(in)
}

// importsOf lists the packages outside the project that the Go files among files import.
func importsOf(files map[string][]byte, project string) []string {
	paths := map[string]bool{}
	for name, content := range files {
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		if file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly); err == nil {
			for _, spec := range file.Imports {
				if importPath, _ := strconv.Unquote(spec.Path.Value); !strings.HasPrefix(importPath+"/", project+"/") {
					paths[importPath] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
