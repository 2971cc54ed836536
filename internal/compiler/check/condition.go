package check

import (
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
)

// checkConditions runs once every queue is built, as a condition can read any.
func checkConditions(d *declarations, s *model.Schema, readable *condition.Schema) {
	for _, q := range s.Queues {
		readable.AddQueue(q)
	}
	for _, q := range s.Queues {
		text, declared := q.Options.CancelUnless, d.tables[q.Name].condition
		if strings.TrimSpace(text) == "" {
			continue
		}
		readable.Check(q, func(offset int, message string) {
			declared.errorf(declared.locate(text, offset), "option %s: %s", option.CancelUnless, message)
		})
	}
}

// optionSite is where an option is set.
type optionSite struct {
	site
	location int32
}

// locate finds a byte of the option's value in the statement. Within a constant
// that has escapes or several parts, it settles for the constant's start.
func (o optionSite) locate(value string, offset int) int32 {
	doubled := func(text string) string { return strings.ReplaceAll(text, "'", "''") }
	for _, t := range o.Tokens() {
		switch {
		case t.Location <= o.location || t.Text == "=":
			continue
		case t.Text == "'"+doubled(value)+"'":
			return t.Location + 1 + int32(len(doubled(value[:offset])))
		case strings.HasPrefix(t.Text, "$"):
			return t.Location + int32((len(t.Text)-len(value))/2+offset)
		}
		return t.Location
	}
	return o.location
}

// surroundings tells package condition what has been collected.
type surroundings struct {
	declared *declarations
	app      *application
}

func (s surroundings) Type(n condition.Name) (labels []string, declared bool) {
	if t := s.declared.types[n]; t != nil && t.composite == nil {
		return t.labels, true
	}
	return nil, false
}

func (s surroundings) BuiltOnQueue(n condition.Name) bool { return s.app.hidden[n] }

func (s surroundings) Unread(n condition.Name) bool { return s.declared.unread[n.Local] }

func (s surroundings) Skipped(name string) string { return s.app.skipped.Cause(name) }
