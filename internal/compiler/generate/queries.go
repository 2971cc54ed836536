package generate

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/generate/userquery"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// userQueries are the user's own files in the queries folder.
type userQueries struct {
	files map[string][]byte // as clean text
	list  []userquery.Query
}

func readUserQueries(p *project.Project) (userQueries, error) {
	queries := userQueries{files: map[string][]byte{}}
	names, err := source.List(p.Dir, p.Queries)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return queries, err
	}
	var errs []error
	for _, name := range names {
		if strings.HasSuffix(name, emit.StatementSuffix) {
			continue
		}
		file, err := source.Read(p.Dir, name)
		if err != nil {
			errs = append(errs, err)
		} else if script := parse.File(file); len(script.Statements) > 0 {
			queries.files[name] = []byte(file.Text)
			errs = append(errs, queries.add(file, script))
		}
	}
	return queries, together(errs...)
}

var nameComment = regexp.MustCompile(`(?m)^(?:--|/\*) name: +(\S*)`)

// add reports every syntax error, and each statement that sqlc would pass over
// in silence because it has no name.
func (u *userQueries) add(file *source.File, script *parse.Script) error {
	comments := nameComment.FindAllStringSubmatchIndex(file.Text, -1)
	var errs diag.List
	for _, statement := range script.Statements {
		pos, name := statement.Pos(0), ""
		for ; len(comments) > 0 && file.Line(comments[0][0]) <= pos.Line; comments = comments[1:] {
			name = cmp.Or(name, file.Text[comments[0][2]:comments[0][3]])
		}
		switch {
		case statement.Node == nil:
			errs = append(errs, statement.Syntax)
		case name == "":
			errs.Addf(pos, "the query has no name; write a line such as `-- name: ExpandCampaign :exec` above it")
		default:
			u.list = append(u.list, userquery.Query{Name: name, Statement: statement})
		}
	}
	return errs.Err()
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
