package userquery

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// clashes reports the names that keep the package from compiling, or from doing what it says.
func (p *goPackage) clashes(queries []Query) (errs diag.List) {
	blamed := map[string]bool{}
	blame := func(q Query, format string, args ...any) {
		if !blamed[q.Name] { // the rest follow from the first
			blamed[q.Name] = true
			errs.Addf(q.Pos(0), "%s: %s", q.Name, fmt.Sprintf(format, args...))
		}
	}
	for _, q := range queries {
		if m := p.methods[q.Name]; m != nil {
			if problem := p.misleads(m); problem != "" {
				blame(q, "%s", problem)
			}
		}
	}
	for _, e := range p.compile() {
		owner, name := p.owner(e.Pos)
		if i := slices.IndexFunc(queries, func(q Query) bool {
			return name == constantName(q.Name) || name == q.Name && p.methods[name] != nil && p.methods[name].Name.Pos() == e.Pos
		}); i >= 0 {
			blame(queries[i], "sqlc's code needs the name %s for something else; rename the query", name)
			continue
		}
		users := slices.DeleteFunc(slices.Clone(queries), func(q Query) bool { return !p.uses(q.Name, owner) })
		if len(users) == 0 && len(errs) == 0 {
			errs.Addf(diag.Pos{File: p.positions.Position(e.Pos).Filename}, "sqlc's code would not compile (%s); rename the table, type or query that gives this name", e.Msg)
		}
		for _, q := range users {
			switch {
			case p.structs[owner] != nil && name != owner:
				blame(q, "the columns %s would share the Go field %s; list the columns, and rename one with AS", spellings(p.constants[constantName(q.Name)], name), name)
			case p.structs[owner] == nil && owner == q.Name:
				blame(q, "its Go code would not compile (%s); rename its parameter with sqlc.arg(other_name), or its only column with AS", e.Msg)
			case p.structs[owner] == nil:
				blame(q, "the Go name %s, which the enum %s needs, would be declared twice; cast the enum to text", name, owner)
			case strings.HasPrefix(owner, q.Name):
				blame(q, "the Go type %s would be declared twice; rename the query", owner)
			default:
				blame(q, "the Go type %s of its table would be declared twice; list the columns, and rename one with AS, so that the query gets a type of its own", owner)
			}
		}
	}
	return errs
}

// misleads describes a clash that compiles.
func (p *goPackage) misleads(method *ast.FuncDecl) (problem string) {
	for _, param := range method.Type.Params.List {
		if name := param.Names[0].Name; name == constantName(method.Name.Name) {
			return fmt.Sprintf("its parameter %s would hide the constant that holds its SQL, and be run in its place; rename the query", name)
		}
	}
	ast.Inspect(method.Body, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			seen := map[string]bool{}
			for _, arg := range call.Args {
				if field, ok := strings.CutPrefix(types.ExprString(arg), "arg."); ok {
					if seen[field] {
						problem = fmt.Sprintf("two of its parameters would share the Go field %s; rename one", field)
					}
					seen[field] = true
				}
			}
		}
		return true
	})
	return problem
}

// compile type-checks the package alone, which needs no module: whatever it imports is taken on trust.
func (p *goPackage) compile() (errs []types.Error) {
	config := types.Config{Error: func(err error) {
		// A package's name is undefined if it is not the end of its path.
		if e, ok := errors.AsType[types.Error](err); ok && !strings.HasPrefix(e.Msg, "could not import") && !strings.HasPrefix(e.Msg, "undefined: ") {
			errs = append(errs, e)
		}
	}}
	_, _ = config.Check("db", p.positions, p.files, nil) // its error is the first of errs, or about an import
	return errs
}

// owner names the top-level declaration around a position, and the name that is there.
func (p *goPackage) owner(pos token.Pos) (owner, at string) {
	for _, file := range p.files {
		ast.Inspect(file, func(node ast.Node) bool {
			if node == nil || pos < node.Pos() || pos >= node.End() {
				return false
			}
			switch n := node.(type) {
			case *ast.FuncDecl:
				owner = n.Name.Name
			case *ast.TypeSpec:
				owner = n.Name.Name
			case *ast.ValueSpec:
				enum, _ := n.Type.(*ast.Ident)
				owner = cmp.Or(owner, cmp.Or(enum, n.Names[0]).Name)
			case *ast.Ident:
				at = n.Name
			}
			return true
		})
	}
	return owner, at
}

// uses reports whether a query's method is a declaration, or has it in its signature or in a field there.
func (p *goPackage) uses(query, declaration string) bool {
	seen := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		if ident, ok := node.(*ast.Ident); ok && !seen[ident.Name] {
			seen[ident.Name] = true
			if row := p.structs[ident.Name]; row != nil {
				for _, field := range row.Fields.List {
					ast.Inspect(field.Type, visit)
				}
			}
		}
		return true
	}
	if m := p.methods[query]; m != nil {
		ast.Inspect(m.Type, visit)
	}
	return query == declaration || seen[declaration]
}

// unbuilt warns of each file that Go would take to be for one system, or for none.
func (p *goPackage) unbuilt(queries []Query) (warnings diag.List) {
	anywhere := build.Context{OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package db")), nil }}
	for _, q := range queries {
		name := q.Pos(0).File
		if built, _ := anywhere.MatchFile("", path.Base(name)+".go"); !built {
			warnings.Addf(diag.Pos{File: name}, "Go does not build this file's code everywhere, because its name begins with _ or ends in that of a system; write - for _")
		}
	}
	return slices.Compact(warnings)
}

var (
	sqlName    = regexp.MustCompile(`"[^"]+"|[\pL\pN_$]+`)
	notInField = regexp.MustCompile(`[^\pL\pN]`)
)

// spellings lists the names in a query that could give a field its name.
func spellings(sql, field string) string {
	var names []string
	_, sql, _ = strings.Cut(sql, "\n") // the line with the query's name
	for _, name := range sqlName.FindAllString(sql, -1) {
		if strings.EqualFold(notInField.ReplaceAllString(name, ""), strings.TrimPrefix(field, "_")) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}
