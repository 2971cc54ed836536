// Package userquery checks the Go that sqlc writes for the user's own queries.
// sqlc does not see that names clash, and guesses the type of what is computed.
package userquery

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Query is one of the user's statements, with the name above it.
type Query struct {
	Name string
	*parse.Statement
}

// Check looks at the files of code that are in dir. It returns warnings, and a
// diag.List of what cannot work. The project holds the code as it was before.
func Check(queries []Query, tables *condition.Schema, dir string, code map[string][]byte, project fs.FS) (warnings []string, err error) {
	if len(queries) == 0 {
		return nil, nil
	}
	pkg, err := readPackage(dir, code)
	if err != nil {
		return nil, err
	}
	if err := pkg.clashes(queries).Err(); err != nil {
		return nil, err
	}
	var errs diag.List
	doubtful := pkg.unbuilt(queries)
	for _, q := range queries {
		m := pkg.methods[q.Name]
		if m == nil {
			continue
		}
		for _, d := range pkg.doubts(q, m, tables.Outputs(q.Node)) {
			// A query that is already in use may never meet a value that does not fit.
			if d.wrong && !pkg.unchanged(m, project) {
				errs = append(errs, d.Diagnostic)
			} else {
				doubtful = append(doubtful, d.Diagnostic)
			}
		}
	}
	for _, d := range doubtful {
		warnings = append(warnings, diag.List{d}.Error())
	}
	return warnings, errs.Err()
}

// goPackage is what sqlc wrote.
type goPackage struct {
	positions *token.FileSet
	files     []*ast.File
	methods   map[string]*ast.FuncDecl // of Queries
	structs   map[string]*ast.StructType
	constants map[string]string // the source of each one's value
}

func readPackage(dir string, code map[string][]byte) (*goPackage, error) {
	p := &goPackage{
		positions: token.NewFileSet(),
		methods:   map[string]*ast.FuncDecl{}, structs: map[string]*ast.StructType{}, constants: map[string]string{},
	}
	for _, name := range slices.Sorted(maps.Keys(code)) {
		if path.Dir(name) != dir {
			continue
		}
		file, err := parser.ParseFile(p.positions, name, code[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, fmt.Errorf("read what sqlc wrote: %w", err)
		}
		p.files = append(p.files, file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv != nil && types.ExprString(n.Recv.List[0].Type) == "*Queries" {
					p.methods[n.Name.Name] = n
				}
				return false
			case *ast.TypeSpec:
				p.structs[n.Name.Name], _ = n.Type.(*ast.StructType)
			case *ast.ValueSpec:
				if len(n.Values) == 1 {
					p.constants[n.Names[0].Name] = string(code[name][p.positions.Position(n.Values[0].Pos()).Offset:p.positions.Position(n.Values[0].End()).Offset])
				}
			}
			return true
		})
	}
	return p, nil
}

// constantName is that of the constant which holds a method's SQL.
func constantName(method string) string {
	first, size := utf8.DecodeRuneInString(method)
	return string(unicode.ToLower(first)) + method[size:]
}

// unchanged reports whether the project's code already has a method's SQL.
func (p *goPackage) unchanged(method *ast.FuncDecl, project fs.FS) bool {
	old, err := fs.ReadFile(project, p.positions.Position(method.Pos()).Filename)
	return err == nil && strings.Contains(strings.ReplaceAll(string(old), "\r\n", "\n"), p.constants[constantName(method.Name.Name)])
}
