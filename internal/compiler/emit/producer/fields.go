package producer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// fieldView is a column of a message, or a field of a result or a signal.
type fieldView struct {
	*model.Column
	Member, Type, Codec string
	// Optional is set if it can be left without a value, and Defaults if it then gets one.
	Optional, Defaults bool
	// Zero is the text that stands in for NULL in a result, unless that is Optional.
	Zero string
}

// value is what decides the type of a column or of its elements.
type value struct {
	model.Type        // resolved, and no array
	enum       string // its type's name
	masked     bool   // it is an inet that Go reads with its mask
	inRecord   bool
}

// zeros are Go's zero values. A result has NULL in a field that is newer than it, and where Go's zero value is none of SQL's.
var zeros = map[model.Kind]string{
	model.Smallint: "0", model.Integer: "0", model.Bigint: "0", model.Real: "0", model.Double: "0", model.Boolean: "false",
	model.Text: "", model.Varchar: "", model.Char: "", model.Bytea: `\x`, model.UUID: "00000000-0000-0000-0000-000000000000",
	model.Date: "0001-01-01", model.Timestamp: "0001-01-01 00:00:00", model.Timestamptz: "0001-01-01 00:00:00+00", model.Time: "00:00:00", model.Interval: "00:00:00",
}

func (b *builder) fields(owner string, columns []*model.Column, inRecord bool) (fields []fieldView) {
	members := scope{}
	for _, c := range columns {
		v := value{Type: c.Type.Resolve(), inRecord: inRecord, masked: c.GoType != nil && *c.GoType == model.GoType{Import: "net/netip", Name: "Prefix"}}
		if v.Enum != nil {
			v.enum = b.typeName(v.Enum.GoName)
		}
		f := fieldView{
			Column: c, Member: b.claim(members, b.member(words(c.Name)), c.Pos, owner+"."+sqltext.Name(c.Name)),
			Type: b.typeOf(v), Codec: b.codec(v), Defaults: c.Fallback() != "",
		}
		zero, hasZero := zeros[v.Kind]
		if v.Array {
			f.Type, f.Codec, zero, hasZero = b.list(f.Type), "_codecs.array("+f.Codec+")", "{}", true
		}
		if f.Optional = c.Nullable() || f.Defaults; inRecord {
			f.Optional, f.Zero = !hasZero, zero
		}
		fields = append(fields, f)
	}
	return fields
}

// codecCall is the call that both languages' codecs are made by.
func codecCall(v value, quote func(string) string, yes, no string) string {
	call := func(name string, arguments ...string) string {
		return "_codecs." + name + "(" + strings.Join(arguments, ", ") + ")"
	}
	modifier := func(i int) string { return fmt.Sprint(append(slices.Clone(v.Modifiers), 0, 0)[i]) }
	truth := func(is bool) string { return map[bool]string{true: yes, false: no}[is] }
	switch v.Kind {
	case "":
		var labels []string
		for _, label := range v.Enum.Labels {
			labels = append(labels, quote(label.Value))
		}
		return call("label", labels...)
	case model.Smallint:
		return call("integer", "16")
	case model.Integer:
		return call("integer", "32")
	case model.Real, model.Double:
		return call("real", truth(v.Kind == model.Real))
	case model.Numeric:
		return call("numeric", modifier(0), modifier(1))
	case model.Text, model.Varchar:
		return call("text", modifier(0))
	case model.Char:
		return call("char", fmt.Sprint(append(slices.Clone(v.Modifiers), 1)[0]))
	case model.Timestamp, model.Timestamptz:
		return call("moment", truth(v.Kind == model.Timestamptz))
	case model.JSON, model.JSONB:
		return call("document", truth(v.Kind == model.JSONB))
	case model.Inet, model.Cidr:
		return call("address", truth(v.masked || v.Kind == model.Cidr), truth(v.Kind == model.Cidr))
	}
	return call(string(v.Kind))
}
