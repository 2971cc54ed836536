package fromriver

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/riverqueue/river"

	"github.com/qgen-go/qgen/internal/river/bridge"
)

// shape is how a message becomes the JSON of a job's arguments. Going through
// JSON leaves the arguments' own types to read it, as they do in River.
type shape struct {
	members []member
	extras  map[string]int // the message's fields for bridge's columns
}

// member is one key of the arguments.
type member struct {
	bridge.Tag
	field  int // of the message
	depth  int
	number bool
}

// sample is a value of T whose methods can be called, also if T is a pointer.
func sample[T river.JobArgs]() (args T) {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		reflect.ValueOf(&args).Elem().Set(reflect.New(t.Elem()))
	}
	return args
}

func shapeOf[M, T any]() (shape, error) {
	message, args := reflect.TypeFor[M](), indirect(reflect.TypeFor[T]())
	s := shape{extras: map[string]int{}}
	if message.Kind() != reflect.Struct {
		return s, fmt.Errorf("%s is not a message; name the generated type of the queue's", message)
	}
	fields := map[string]int{}
	for i := range message.NumField() {
		fields[bridge.Fold(message.Field(i).Name)] = i
	}
	for _, column := range []string{bridge.Args, bridge.ID, bridge.Tags, bridge.Metadata} {
		if i, ok := fields[bridge.Fold(column)]; ok {
			s.extras[column] = i
		}
	}
	if _, whole := s.extras[bridge.Args]; whole {
		return s, nil
	}
	if args.Kind() != reflect.Struct {
		return s, fmt.Errorf("%s is not a struct, so the queue of %s needs the column %s jsonb", args, message, bridge.Args)
	}
	all := members(args, member{}, nil)
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Compare(a.depth, b.depth) })
	for _, m := range all {
		if slices.ContainsFunc(s.members, func(earlier member) bool { return earlier.Name == m.Name }) {
			continue
		}
		var ok bool
		if m.field, ok = fields[bridge.Fold(m.Name)]; !ok {
			m.field, ok = fields["x"+bridge.Fold(m.Name)] // a Go name that could not start with a capital
		}
		if !ok {
			return s, fmt.Errorf("%s has no column for the key %q of %s; add %s to its queue, or check that this is the right one", message, m.Name, args, bridge.Column(m.Name))
		}
		s.members = append(s.members, m)
	}
	return s, nil
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func members(t reflect.Type, outer member, within []reflect.Type) (all []member) {
	for i := 0; i < t.NumField() && !slices.Contains(within, t); i++ {
		f := t.Field(i)
		m, inner := member{Tag: bridge.ParseTag(f.Tag.Get("json")), depth: outer.depth + 1}, indirect(f.Type)
		m.Optional = m.Optional || outer.Optional
		switch embedded := f.Anonymous && inner.Kind() == reflect.Struct; {
		case m.Skipped, !f.IsExported() && !embedded:
		case embedded && m.Name == "":
			m.Optional = outer.Optional || inner != f.Type
			all = append(all, members(inner, m, append(within, t))...)
		default:
			m.Name, m.number = cmp.Or(m.Name, f.Name), isNumber(inner)
			m.Quoted = m.Quoted && (m.number || inner.Kind() == reflect.Bool)
			all = append(all, m)
		}
	}
	return all
}

func isNumber(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 &&
		!pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) && !pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (s shape) encode(message reflect.Value) ([]byte, error) {
	if field, whole := s.extras[bridge.Args]; whole {
		return json.Marshal(message.Field(field).Addr().Interface())
	}
	object := make(map[string]json.RawMessage, len(s.members))
	for _, m := range s.members {
		text, err := json.Marshal(message.Field(m.field).Addr().Interface())
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		case string(text) == "null" && m.Optional:
			continue
		case string(text) == "null":
		case m.Quoted && text[0] != '"':
			text = strconv.AppendQuote(nil, string(text))
		case m.number && !m.Quoted && text[0] == '"': // a numeric column
			text = text[1 : len(text)-1]
		}
		object[m.Name] = text
	}
	return json.Marshal(object)
}
