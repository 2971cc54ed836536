package plan

import (
	"cmp"
	"maps"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
)

const newQueue = "Declare a new queue, and drop this one once it has drained"

func (q *queue) has(name string) bool { return q != nil && q.Options.Has(name) }

// options is the edit as package option sees it. Whatever that writes goes to s.
func (e *edit) options(s *script) *option.Change {
	was := option.Texts{}
	maps.Copy(was, e.old.Options)
	was["key"], was["unique"] = storage.List(renamed(e.old.Key, e.columns)), storage.List(renamed(e.old.Unique, e.columns))
	for _, name := range followUps {
		was[name] = cmp.Or(e.queuePairs[was[name]], was[name])
	}
	return &option.Change{
		Was: was, Now: e.now.Options, Retypes: e.retypesKey(), Relimits: e.relimits(),
		Undefers: e.old.Tables[0].Column(storage.Deferred) != nil && e.now.Tables[0].Column(storage.Deferred) == nil,
		Table:    e.name(e.now.Name), Rows: rowsOf(e.change.now.Namespace, e.now.Name),
		Migration: optionScript{e, s},
	}
}

func (e *edit) changed(name string) bool { return e.options(nil).Changed(name) }

func (e *edit) breaksOption(name, problem string) {
	e.breaks(e.now.pos, e.now.Name+":"+name, problem, newQueue)
}

// optionScript is an [option.Migration].
type optionScript struct {
	edit   *edit
	script *script
}

func (o optionScript) Exec(format string, args ...any) { o.script.addf(format, args...) }
func (o optionScript) Comment(text string)             { o.script.comment(text) }
func (o optionScript) Hazard(name, text string)        { o.edit.hazard(o.script, o.edit.now.Name, name, text) }
func (o optionScript) Note(text string)                { o.edit.note(o.edit.now.Name, text) }
func (o optionScript) Breaks(name, problem string)     { o.edit.breaksOption(name, problem) }
