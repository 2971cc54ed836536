package option

import (
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

// Slots holds fragments of SQL, by the name of the slot that each goes in. A slot is a
// template that emit's *.sql.tmpl files define, and what they put there is for
// a queue that does not fill it. A fragment is template text too, and sees the same queue.
type Slots map[string]string

// SlotsOf joins the fragments of a queue's options.
func SlotsOf(q *model.Queue) Slots {
	slots := Slots{}
	for _, o := range usedBy(q, all) {
		for name, fragment := range o.sql {
			slots[name] += fragment
		}
	}
	return slots
}

// field is one of glue.Options, with the Go for its value. It is left out if that is empty.
type field struct{ name, value string }

// GlueFields are the fields of the queue's glue.Options that are not zero, as Go.
func GlueFields(q *model.Queue) (fields []string) {
	for _, o := range all {
		if o.glue == nil || o.used != nil && !o.used(q) {
			continue
		}
		for _, f := range o.glue(q) {
			if f.value != "" {
				fields = append(fields, f.name+": "+f.value)
			}
		}
	}
	return fields
}

func goValue[T int | bool | string](name string, value T) field {
	var zero T
	return field{name, wordIf(value != zero, fmt.Sprintf("%#v", value))}
}

func goDuration(name string, d time.Duration) field {
	if d == 0 {
		return field{}
	}
	count, unit := model.InUnits(d)
	return field{name, fmt.Sprintf("%d * time.%s", count, unit.GoName)}
}
