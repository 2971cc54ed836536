package gotype

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
)

// underlying is what lies under the Go type of each kind. Enums are strings.
var underlying = map[model.Kind]string{
	model.Smallint: "int16", model.Integer: "int32", model.Bigint: "int64",
	model.Real: "float32", model.Double: "float64", model.Boolean: "bool",
	model.Numeric: "string", model.Text: "string", model.Varchar: "string", model.Char: "string", "": "string",
	model.Bytea: "[]uint8", model.UUID: "[16]uint8", model.Time: "int64", model.Interval: "int64",
}

// textual are the kinds whose text form a MarshalText method can be expected to know.
var textual = []model.Kind{"", model.Text, model.Varchar, model.Char, model.Numeric, model.UUID, model.Inet, model.Cidr, model.Date}

// builtin are the types that some kinds have anyway.
var builtin = map[model.Kind]string{
	model.Date: "time.Time", model.Timestamp: "time.Time", model.Timestamptz: "time.Time",
	model.Inet: "net/netip.Addr", model.Cidr: "net/netip.Prefix", model.JSON: "encoding/json.RawMessage", model.JSONB: "encoding/json.RawMessage",
}

func choose(t types.Type, column model.Type) (Via, error) {
	kind, name := column.Kind, types.Unalias(t).String()
	switch {
	case name == builtin[kind]:
		return Conversion, nil
	case kind == model.JSON || kind == model.JSONB:
		switch t.Underlying().(type) {
		case *types.Chan, *types.Signature:
			return 0, fmt.Errorf("encoding/json cannot convert %s; use a struct, map or slice", t)
		}
		return JSON, nil
	case kind == model.Inet && name == "net/netip.Prefix":
		return Prefix, nil
	case hasMethod(t, "Value", "", "database/sql/driver.Value,error") && hasMethod(t, "Scan", "any", "error"):
		return Scanner, nil
	case spell(t.Underlying()) == underlying[kind]:
		return Conversion, nil
	case slices.Contains(textual, kind) && hasMethod(t, "MarshalText", "", "[]uint8,error") && hasMethod(t, "UnmarshalText", "[]uint8", "error"):
		return Marshaler, nil
	}
	fix := "give it Value and Scan methods"
	if slices.Contains(textual, kind) {
		fix += ", or MarshalText and UnmarshalText"
	}
	if base, ok := underlying[kind]; ok {
		fix += ", or define it as " + strings.ReplaceAll(base, "uint8", "byte")
	}
	if column.Array {
		fix += " (for an array, name the type of the elements)"
	}
	return 0, fmt.Errorf("%s cannot be stored as %s; %s", t, column.SQL(), fix)
}

func hasMethod(t types.Type, name, params, results string) bool {
	method := types.NewMethodSet(types.NewPointer(t)).Lookup(nil, name)
	if method == nil {
		return false
	}
	signature, ok := method.Type().(*types.Signature)
	return ok && !signature.Variadic() && spell(signature.Params()) == params && spell(signature.Results()) == results
}

// spell writes a type without aliases or the names of parameters.
func spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Slice:
		return "[]" + spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
	case *types.Tuple:
		var parts []string
		for v := range t.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		return strings.Join(parts, ",")
	}
	return types.Unalias(t).String()
}
