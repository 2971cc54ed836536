package producer

import (
	"strings"
	"text/template"

	"github.com/qgen-go/qgen/internal/store/model"
)

type python struct{}

// A member can be no keyword, and must not hide a type from the members after it. The file uses the types.
const (
	pythonMembers = `and as assert async await break class continue def del elif else except finally for from global if import in is
		lambda nonlocal not or pass raise return try while with yield bool bytes dt float int str`
	pythonTypes = `Any AsyncClient AsyncConnection AsyncCursor BaseException Callable Client Completion Connection Cursor Decimal EndedError Enum Exception False Generator GeneratorExit
		IPv4Address IPv4Interface IPv4Network IPv6Address IPv6Interface IPv6Network Iterable Json JsonNull Literal Mapping NoMessageError None OverflowError QueueError Receipt
		Sequence StopIteration TimeoutError True TypeVar UUID Union UnsuccessfulError WeakKeyDictionary`
)

func (python) title() string                { return "Python" }
func (python) member(words []string) string { return avoiding(pythonMembers, strings.Join(words, "_")) }
func (python) typeName(name string) string  { return avoiding(pythonTypes, name) }
func (python) list(element string) string   { return "Sequence[" + element + "]" }

var pythonKinds = map[model.Kind]string{
	model.Smallint: "int", model.Integer: "int", model.Bigint: "int", model.Real: "float", model.Double: "float", model.Numeric: "Decimal",
	model.Text: "str", model.Varchar: "str", model.Char: "str", model.Boolean: "bool", model.Bytea: "bytes", model.UUID: "UUID",
	model.Date: "dt.date", model.Time: "dt.time", model.Timestamp: "dt.datetime", model.Timestamptz: "dt.datetime", model.Interval: "dt.timedelta",
	model.JSON: "Json", model.JSONB: "Json", model.Inet: "IPv4Address | IPv6Address", model.Cidr: "IPv4Network | IPv6Network",
}

func (python) typeOf(v value) string {
	switch {
	case v.Enum != nil:
		return v.enum
	case v.Kind == model.Inet && v.masked:
		return "IPv4Interface | IPv6Interface"
	}
	return pythonKinds[v.Kind]
}

func (p python) codec(v value) string                { return codecCall(v, p.quote, "True", "False") }
func (python) placeholder(_ int, name string) string { return "%(" + name + ")s" }
func (python) literal(sql string) string             { return strings.ReplaceAll(sql, "%", "%%") }
func (python) quote(text string) string              { return `"` + escape(text, `"`, `\U%08x`, false) + `"` }

func (p python) funcs() template.FuncMap {
	long := func(text string) string { return `"""` + escape(text, `"`, `\U%08x`, true) + `"""` }
	return template.FuncMap{
		"quote": p.quote, "sql": long,
		// doc is a docstring on a line of its own, or nothing if all of its parts are empty.
		"doc": func(indent string, parts ...string) string {
			text := strings.ReplaceAll(paragraphs(parts), "\t", "    ")
			if text == "" {
				return ""
			} else if strings.Contains(text, "\n") {
				text += "\n"
			}
			return "\n" + indent + strings.ReplaceAll(strings.ReplaceAll(long(text), "\n", "\n"+indent), "\n"+indent+"\n", "\n\n")
		},
		"flavours": func() []pythonFlavour { return []pythonFlavour{{}, {"Async", "async ", "await "}} },
	}
}

// pythonFlavour is what tells the asynchronous client from the other.
type pythonFlavour struct{ Prefix, Async, Await string }
