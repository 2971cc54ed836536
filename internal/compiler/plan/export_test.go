package plan

import (
	"reflect"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/schema"
)

// NextVersion is Next as a later qgen might be, with more control upgrades and
// another layout.
func NextVersion(in Input, moreUpgrades []string, relayout func([]layout.Table) []layout.Table) (Output, error) {
	upgrades, err := schema.Upgrades()
	if err != nil {
		return Output{}, err
	}
	now := describe(in.Schema)
	for i, q := range now.Queues {
		now.Queues[i].Tables = relayout(q.Tables)
	}
	return next(in, append(upgrades, moreUpgrades...), now)
}

// MarkBreaking makes a change to the option breaking, for a test that is not parallel.
func MarkBreaking(t *testing.T, name, why string) {
	for i, opt := range options {
		if opt.name == name {
			options[i].breaks = why
			t.Cleanup(func() { options[i] = opt })
		}
	}
}

func TestEveryOptionIsRecorded(t *testing.T) {
	if texts := optionTexts(model.DefaultOptions()); len(texts) > 0 {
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
		if len(optionTexts(o)) != 1 {
			t.Errorf("Options.%s needs an entry in the table of options", field.Name)
		}
	}
}
