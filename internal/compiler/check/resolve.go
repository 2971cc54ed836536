package check

import (
	"errors"
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// errReported stands for a mistake that already has its diagnostic.
var errReported = errors.New("already reported")

// resolve finds the type that a name stands for. If there is none that a
// message can hold, it reports that and returns the zero type.
func (b *typeBuilder) resolve(at site, node *pg.TypeName) (model.Type, bool) {
	t, err := b.lookup(pgparse.Strings(node.Names))
	switch dimensions := len(node.ArrayBounds); {
	case err != nil:
	case node.Setof:
		err = errors.New("a column cannot be SETOF; use an array")
	case dimensions > 1, dimensions == 1 && t.Resolve().Array, t.Array && t.Domain != nil && t.Domain.Base.Resolve().Array:
		err = errors.New("an array can have only one dimension; use jsonb for nested lists")
	case dimensions == 1 && node.ArrayBounds[0].GetInteger().GetIval() >= 0:
		err = errors.New("PostgreSQL ignores the size of an array; write [] and add a CHECK on its cardinality()")
	default:
		t.Array = t.Array || dimensions == 1
		t.Modifiers, err = modifiers(t.Kind, node.Typmods)
	}
	if err != nil && !errors.Is(err, errReported) {
		at.errorf(node.Location, "%v", err)
	}
	if err != nil {
		return model.Type{}, false
	}
	return t, true
}

func (b *typeBuilder) lookup(parts []string) (model.Type, error) {
	n := condition.NameOf(parts...)
	if len(parts) == 1 || n.Namespace == "pg_catalog" {
		if t, ok := sqltype.Lookup(n.Local); ok {
			return t, nil
		}
	}
	t, array := b.declared.types[n], false
	if element, ok := strings.CutPrefix(n.Local, "_"); ok && t == nil {
		t, array = b.declared.types[name{Namespace: n.Namespace, Local: element}], true
	}
	switch {
	case t == nil:
		return model.Type{}, b.unknownType(n, len(parts) > 1)
	case !t.enum && t.base == nil:
		return model.Type{}, fmt.Errorf("a message cannot hold the composite or range type %s; use separate columns or jsonb", n)
	case t.state == building:
		return model.Type{}, fmt.Errorf("the domain %s is defined in terms of itself; base it on another type", n)
	}
	b.buildType(t)
	if t.built.Enum == nil && t.built.Domain == nil {
		return model.Type{}, errReported
	}
	return model.Type{Enum: t.built.Enum, Domain: t.built.Domain, Array: array}, nil
}

func (b *typeBuilder) unknownType(n name, qualified bool) error {
	ours := b.declared.ns.name(n.Local)
	written, known := n.String(), b.declared.typeNames(n.Namespace)
	if !qualified || n.Namespace == "pg_catalog" {
		written, known = quote(n.Local), append(known, sqltype.Names()...)
	}
	switch advice, hint := sqltype.Instead(n.Local), diag.Suggest(n.Local, known); {
	case b.declared.types[ours] != nil:
		return fmt.Errorf("unknown type %s; did you mean %s?", written, ours)
	case advice != "" && n != ours:
		return fmt.Errorf("a message cannot hold the type %s; %s", written, advice)
	case b.declared.unread[n.Local]:
		return errReported
	case n == ours && b.declared.tables[n.Local] != nil:
		return fmt.Errorf("%s is a queue, not a type; use separate columns or jsonb", n)
	case n != ours && b.skipped.Cause(n.Local) != "":
		return fmt.Errorf("unknown type %s%s", written, b.skipped.Cause(n.Local))
	case hint != "":
		return fmt.Errorf("unknown type %s%s", written, hint)
	case n == ours:
		return fmt.Errorf("unknown type %s; declare it with CREATE TYPE ... AS ENUM or CREATE DOMAIN", written)
	}
	return fmt.Errorf("unknown type %s; if it is an enum or domain of the application's, list its file under app_schema in qgen.yaml", written)
}

func modifiers(kind model.Kind, nodes []*pg.Node) ([]int, error) {
	var numbers []int
	for _, node := range nodes {
		number := node.GetAConst().GetIval()
		if number == nil {
			return nil, fmt.Errorf("expected whole numbers in the parentheses after %s", kind)
		}
		numbers = append(numbers, int(number.Ival))
	}
	return sqltype.Modifiers(kind, numbers)
}
