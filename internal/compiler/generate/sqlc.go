package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
	"github.com/qgen-go/qgen/internal/compiler/generate/userquery"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/text/diag"
)

func runSqlc(ctx context.Context, p *project.Project, checked check.Checked, emitted emit.Output, queries userQueries) (map[string][]byte, error) {
	input, appFiles := maps.Clone(queries.files), map[string]string{}
	input[emit.SqlcConfig], input[emit.SchemaFile(p)] = emitted.Settings, emitted.Files[emit.SchemaFile(p)]
	for name := range emitted.Origins {
		input[name] = emitted.Files[name]
	}
	for i, file := range checked.Schema.App {
		input[emit.AppFile(i)], appFiles[emit.AppFile(i)] = []byte(file.SQL), file.File
	}
	code, err := sqlc.Run(ctx, emit.SqlcConfig, input, emit.SqlcDirs(p))
	if bad, ok := errors.AsType[*sqlc.BadName](err); ok {
		pos := diag.Pos{File: p.Queries}
		if i := slices.IndexFunc(queries.list, func(q userquery.Query) bool { return q.Name == bad.Query }); i >= 0 {
			pos = queries.list[i].Pos(0)
		}
		return nil, diag.List{{Pos: pos, Message: bad.Error()}}
	}
	found, ok := errors.AsType[diag.List](err)
	if !ok {
		return code, err
	}
	// An error in a file that qgen wrote comes from an expression that it copied there.
	var errs diag.List
	for _, d := range found {
		if q := emitted.Origins[d.Pos.File]; q != nil {
			errs.Addf(q.Pos, "%s.%s: %s; check the functions and tables in its expressions", checked.Schema.Namespace, q.Name, d.Message)
		} else if d.Pos.File == emit.SchemaFile(p) {
			errs.Addf(diag.Pos{File: p.Schema}, "%s, in a statement about the application's own tables; move those to a file of their own under app_schema in qgen.yaml to see the line", d.Message)
		} else {
			d.Pos.File = cmp.Or(appFiles[d.Pos.File], d.Pos.File)
			errs.Addf(d.Pos, "%s%s", d.Message, advice(d, checked, queries))
		}
	}
	return nil, errs.Err()
}

var (
	unknownName   = regexp.MustCompile(`"(.+?)".* (?:does not exist|not found)`)
	ambiguousName = regexp.MustCompile(`^column reference "(.+)" is ambiguous$`)
)

// advice adds the cause or the fix to what sqlc says about a file of the user's.
func advice(d diag.Diagnostic, checked check.Checked, queries userQueries) string {
	if m := unknownName.FindStringSubmatch(d.Message); m != nil {
		return checked.Skipped.Cause(m[1])
	}
	m := ambiguousName.FindStringSubmatch(d.Message)
	if m == nil {
		return ""
	}
	var ways []string
	for _, q := range queries.list {
		if pos := q.Pos(0); pos.File == d.Pos.File && pos.Line <= d.Pos.Line {
			ways = checked.Tables.Spellings(q.Node, m[1])
		}
	}
	example := ""
	if len(ways) > 0 {
		example = ", as in " + strings.Join(ways, " or ")
	}
	return fmt.Sprintf("; qualify it%s: sqlc looks for it in every table of the statement, even one that it inserts into", example)
}
