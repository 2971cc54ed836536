package option

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

func TestEveryOptionIsRecorded(t *testing.T) {
	if texts := TextsOf(&model.Queue{Options: model.DefaultOptions()}); len(texts) > 0 {
		t.Errorf("defaults are recorded: %v", texts)
	}
	for field := range reflect.TypeFor[model.Options]().Fields() {
		o := model.DefaultOptions()
		switch v := reflect.ValueOf(&o).Elem().FieldByIndex(field.Index); {
		case v.CanInt():
			v.SetInt(v.Int() + 1)
		case v.Kind() == reflect.Bool:
			v.SetBool(!v.Bool())
		case v.Kind() == reflect.String:
			v.SetString(v.String() + "x")
		case v.Type() == reflect.TypeFor[model.Rate]():
			v.Set(reflect.ValueOf(model.Rate{Count: 1, Per: time.Second}))
		default:
			t.Fatalf("teach this test to change Options.%s", field.Name)
		}
		if len(TextsOf(&model.Queue{Options: o})) != 1 {
			t.Errorf("Options.%s needs an option with a text", field.Name)
		}
	}
}

// A misspelt name would make a rule that never applies.
func TestRulesNameOptions(t *testing.T) {
	for _, o := range all {
		others := slices.Clone(o.needs.anyOf)
		for _, c := range o.conflicts {
			others = append(others, c.other)
		}
		for _, other := range others {
			if !slices.ContainsFunc(all, func(o *Option) bool { return o.name == other }) {
				t.Errorf("%s has a rule about %q, which is no option", o.name, other)
			}
		}
		if (o.columns != nil || o.store != nil) && !slices.Contains(byColumn, o) {
			t.Errorf("%s stores something, and is not in byColumn", o.name)
		}
	}
}
