package userquery

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// doubt is a column whose Go type does not suit it.
type doubt struct {
	diag.Diagnostic
	wrong bool // ordinary values do not fit
}

// holds lists, for each Go type that sqlc may guess, the types that it can be read from.
var holds = map[string][]string{
	"int16":         {"int2", "int4", "int8"},
	"int32":         {"int2", "int4", "int8"},
	"int64":         {"int2", "int4", "int8"},
	"float32":       {"int2", "int4", "int8", "float4", "float8", "numeric"},
	"float64":       {"int2", "int4", "int8", "float4", "float8", "numeric"},
	"bool":          {"bool"},
	"time.Time":     {"date", "timestamp", "timestamptz"},
	"time.Duration": {"interval", "time"},
}

func (p *goPackage) doubts(q Query, method *ast.FuncDecl, outputs []condition.Output) (list []doubt) {
	goTypes := p.results(method, len(outputs))
	for i, goType := range goTypes {
		out, bare := outputs[i], strings.TrimPrefix(goType, "*")
		add := func(wrong bool, format string, args ...any) {
			list = append(list, doubt{diag.Diagnostic{
				Pos:     q.Pos(out.Target.GetLocation()),
				Message: fmt.Sprintf("%s: column %d ", q.Name, i+1) + fmt.Sprintf(format, args...),
			}, wrong})
		}
		known := out.Type != catalog.Type{}
		switch fits, guessed := holds[bare]; {
		case guessed && known && (out.Type.Array || !slices.Contains(fits, out.Type.Name)):
			add(true, "is %s, but sqlc takes it for Go's %s, which cannot hold that; cast it: (...)::%[1]s", out.Type, bare)
		case out.Type == catalog.Bigint && bare == "int32":
			add(false, "is bigint, but sqlc takes it for Go's int32, which fails on large values; cast it: (...)::bigint")
		case bare == "interface{}" && known:
			add(false, "is %s, but sqlc gives it no Go type; cast it: (...)::%[1]s", out.Type)
		case bare == "interface{}" && out.Target != nil && out.Target.Val.GetColumnRef() == nil:
			add(false, "gets no Go type from sqlc; cast it to its type, as in (...)::bigint")
		}
		if name := nullWhenEmpty(q.Node.GetSelectStmt(), out.Target.GetVal()); name != "" && !takesNull(goType) {
			add(false, "is NULL if %s() finds no rows, and Go's %s cannot hold that; give it a value with coalesce(..., value) inside a cast, "+
				"or add HAVING count(*) > 0", name, goType)
		}
	}
	return list
}

func takesNull(goType string) bool {
	return holds[goType] == nil && goType != "string"
}

// nullWhenEmpty names the aggregate that a column is, if the query has a row even when it reads none.
func nullWhenEmpty(query *pg.SelectStmt, value *pg.Node) string {
	for value.GetTypeCast() != nil {
		value = value.GetTypeCast().Arg
	}
	call := value.GetFuncCall()
	if query == nil || call == nil || call.Over != nil || len(query.GroupClause) > 0 || query.HavingClause != nil {
		return ""
	}
	name := strings.Join(pgparse.Strings(call.Funcname), ".")
	if !slices.Contains([]string{"sum", "avg", "min", "max", "bool_and", "bool_or", "every"}, name) {
		return ""
	}
	return name
}

// results lists the Go types of the columns that a method returns, if there are as many as expected.
func (p *goPackage) results(method *ast.FuncDecl, expected int) (goTypes []string) {
	result := method.Type.Results.List[0].Type
	header, _, _ := strings.Cut(p.constants[constantName(method.Name.Name)], "\n")
	if list, ok := result.(*ast.ArrayType); ok && strings.HasSuffix(header, ":many") {
		result = list.Elt
	} else if !strings.HasSuffix(header, ":one") {
		return nil
	}
	if expected == 1 {
		return []string{types.ExprString(result)}
	}
	if row := p.structs[types.ExprString(result)]; row != nil && len(row.Fields.List) == expected {
		for _, field := range row.Fields.List {
			goTypes = append(goTypes, types.ExprString(field.Type))
		}
	}
	return goTypes
}
