package queuetest

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// asStored overlooks what a trip through the database changes.
var asStored = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b time.Time) bool { return a.Sub(b).Abs() < time.Microsecond }),
	cmp.FilterValues(func(a, b json.RawMessage) bool { return len(a)+len(b) > 0 }, cmp.Transformer("JSON", canonical)),
	cmpopts.EquateEmpty(),
}

// canonical spells JSON with sorted keys and no spaces.
func canonical(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // a float64 would take large ids for equal
	if !json.Valid(raw) || decoder.Decode(&value) != nil {
		return string(raw)
	}
	text, _ := json.Marshal(value) // it has just been decoded
	return string(text)
}

// difference shows the messages that have no equal on the other side. It is empty if all do.
func difference[M any](want, got []M) string {
	missing, extra := []M{}, append([]M{}, got...)
	for _, wanted := range want {
		if i := slices.IndexFunc(extra, func(m M) bool { return cmp.Equal(wanted, m, asStored) }); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, wanted)
		}
	}
	return cmp.Diff(missing, extra, asStored)
}
