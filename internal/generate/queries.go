package generate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/diag"
	"github.com/qgen-go/qgen/internal/emit"
	"github.com/qgen-go/qgen/internal/model"
	"github.com/qgen-go/qgen/internal/parse"
	"github.com/qgen-go/qgen/internal/project"
	"github.com/qgen-go/qgen/internal/source"
	"github.com/qgen-go/qgen/internal/sqlc"
)

// readUserQueries returns, as clean text, the user's own files in the queries folder.
func readUserQueries(p *project.Project) (map[string][]byte, error) {
	names, err := source.List(p.Dir, p.Queries)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	queries := map[string][]byte{}
	var errs []error
	for _, name := range names {
		if strings.HasSuffix(name, emit.StatementSuffix) {
			continue
		}
		file, err := source.Read(p.Dir, name)
		if err != nil {
			errs = append(errs, err)
		} else if script := parse.File(file); len(script.Statements) > 0 {
			queries[name] = []byte(file.Text)
			errs = append(errs, checkQueries(file, script))
		}
	}
	return queries, together(errs...)
}

var nameComment = regexp.MustCompile(`(?m)^(--|/\*) name: `)

// checkQueries reports every syntax error, and each statement that sqlc would
// pass over in silence because it has no name.
func checkQueries(file *source.File, script *parse.Script) error {
	var named []int // lines
	for _, match := range nameComment.FindAllStringIndex(file.Text, -1) {
		named = append(named, file.Line(match[0]))
	}
	var errs diag.List
	for _, statement := range script.Statements {
		pos := statement.Pos(0)
		above, _ := slices.BinarySearch(named, pos.Line+1)
		named = named[above:]
		if statement.Node == nil {
			errs = append(errs, statement.Syntax)
		} else if above == 0 {
			errs.Addf(pos, "the query has no name; write a line such as `-- name: ExpandCampaign :exec` above it")
		}
	}
	return errs.Err()
}

func runSqlc(ctx context.Context, p *project.Project, schema *model.Schema, emitted emit.Output, queries map[string][]byte) (map[string][]byte, error) {
	input := maps.Clone(queries)
	for _, name := range append(slices.Collect(maps.Keys(emitted.Origins)), emit.SqlcConfig, emit.SchemaFile(p)) {
		input[name] = emitted.Files[name]
	}
	for _, file := range schema.App {
		input[file.File] = []byte(file.SQL)
	}
	code, err := sqlc.Run(ctx, emit.SqlcConfig, input, emit.SqlcDirs(p))
	found, ok := errors.AsType[diag.List](err)
	if !ok {
		return code, err
	}
	// An error in a file that qgen wrote comes from an expression that it copied there.
	var errs diag.List
	for _, d := range found {
		if q := emitted.Origins[d.Pos.File]; q != nil {
			errs.Addf(q.Pos, "%s.%s: %s; check the functions and tables in its expressions", schema.Namespace, q.Name, d.Message)
		} else if d.Pos.File == emit.SchemaFile(p) {
			errs.Addf(diag.Pos{File: p.Schema}, "%s, in a statement about the application's own tables; move those to a file of their own under app_schema in qgen.yaml to see the line", d.Message)
		} else {
			errs = append(errs, d)
		}
	}
	return nil, errs.Err()
}

// together makes one list of diagnostics of several, unless an error is of another kind.
func together(errs ...error) error {
	var all diag.List
	for _, err := range errs {
		list, ok := errors.AsType[diag.List](err)
		if err != nil && !ok {
			return err
		}
		all = append(all, list...)
	}
	return all.Err()
}
