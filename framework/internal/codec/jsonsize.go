package codec

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// leastJSON returns a size that the JSON of v certainly has, without making it. It
// does not count what a type's own method writes, or an embedded field that another
// could hide, and it stops beyond the limit of a message.
func leastJSON(v reflect.Value) int {
	var t tally
	t.add(v, 0)
	return t.bytes
}

type tally struct {
	bytes  int
	cyclic bool // which encoding/json then reports
}

func (t *tally) done() bool { return t.cyclic || t.bytes > sqltext.MaxBytes }

func (t *tally) add(v reflect.Value, depth int) {
	const deepest = 1000
	if t.cyclic = t.cyclic || depth > deepest; t.done() || !v.IsValid() {
		return
	}
	if v.Type() != reflect.TypeFor[json.RawMessage]() && marshals(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		t.add(v.Elem(), depth+1)
	case reflect.String:
		t.bytes += v.Len()
	case reflect.Slice, reflect.Array:
		t.bytes += v.Len()
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8 && !t.done(); i++ {
			t.add(v.Index(i), depth+1)
		}
	case reflect.Map:
		t.bytes += v.Len()
		for entry := v.MapRange(); !t.done() && entry.Next(); {
			t.add(entry.Key(), depth+1)
			t.add(entry.Value(), depth+1)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if tag := field.Tag.Get("json"); field.IsExported() && !field.Anonymous && tag != "-" && !strings.Contains(tag, ",omitzero") {
				t.add(value, depth+1)
			}
		}
	}
}

func marshals(t reflect.Type) bool {
	if t.Kind() != reflect.Struct && t.PkgPath() == "" {
		return false // it has no methods, or only those of what it points to
	}
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
