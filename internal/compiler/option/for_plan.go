package option

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

// Texts are a queue's options as recorded, by name. Defaults are left out, so that a new option changes no old record.
type Texts map[string]string

// Has reports whether an option is there with other than its default.
func (t Texts) Has(name string) bool { return t[name] != "" }

// TextsOf records a queue's options.
func TextsOf(q *model.Queue) Texts {
	texts := Texts{}
	for _, o := range all {
		if text := o.recorded(q); text != "" {
			texts[o.name] = text
		}
	}
	return texts
}

var plainQueue = &model.Queue{Options: model.DefaultOptions()}

func (o *Option) recorded(q *model.Queue) string {
	if o.text == nil || o.text(q) == o.text(plainQueue) {
		return ""
	}
	return o.text(q)
}

// change is what it means for a migration when an option's text changes.
type change struct {
	// breaks is why workers from before and after cannot run together.
	breaks string
	// when says which changes break, if not all do.
	when when
	// added and unset are what to know on leaving the default, and on going back to it.
	added, unset string
	// regrants says which changes add something that a privilege names.
	regrants when
	// judge, if it is set, is for a part, which has no text. It says what its change means.
	judge func(c *Change)
	// ownCheck is a constraint whose hazard before names, so that plan need not.
	ownCheck string

	// These run for every queue that is kept, changed or not. They mend its rows
	// before the table is altered and after, and its rows of the control table.
	before, after, rows func(c *Change)
}

// when tells some changes to the named option from others.
type when func(c *Change, name string) bool

func started(c *Change, name string) bool { return !c.Was.Has(name) && c.Now.Has(name) }
func removed(c *Change, name string) bool { return c.Was.Has(name) && !c.Now.Has(name) }
func toggled(c *Change, name string) bool { return started(c, name) || removed(c, name) }
func set(c *Change, name string) bool     { return c.Now.Has(name) && c.Changed(name) }

func ignoredByOld(name string) string {
	return "running workers do not apply " + name + " until they are replaced; if you use qgen grants, run it again first"
}

// Control is a control table in which an option keeps rows for each queue.
type Control struct {
	Table string
	// Messages is its column of messages that wait to be enqueued, if it has one.
	Messages string
	// Transient rows are workers' own. They are not carried through a rename, which stops those.
	Transient bool
}

// Controls yields the options that have a control table, by name.
func Controls(yield func(string, Control) bool) {
	for _, o := range all {
		if o.control.Table != "" && !yield(o.name, o.control) {
			return
		}
	}
}

// Change is one queue's way from its recorded options to its declared ones.
type Change struct {
	Was, Now Texts  // the names in Was are as they are after renames
	Table    string // SQL
	Rows     string // the condition for the queue's rows in a control table
	Retypes  bool   // a column of the old key is converted
	Relimits bool   // it had a limit with a key, and no longer has that as it was
	Undefers bool   // workers put off its messages, and no longer do
	Migration
}

// Migration is where the answers to a [Change] go.
type Migration interface {
	Exec(format string, args ...any)
	Comment(text string)
	// Hazard warns of the next statement.
	Hazard(name, text string)
	Note(text string)
	// Breaks asks for a confirmation, and stops older workers.
	Breaks(option, problem string)
}

// Changed reports whether the named option has.
func (c *Change) Changed(name string) bool { return c.Was[name] != c.Now[name] }

func (c *Change) keeps(name string) bool { return c.Was.Has(name) && c.Now.Has(name) }

// Judge says which of the changes break, and what to know about the rest.
func (c *Change) Judge() {
	for _, o := range all {
		if o.change.judge != nil {
			o.change.judge(c)
		}
		if !c.Changed(o.name) {
			continue
		}
		if o.change.breaks != "" && (o.change.when == nil || o.change.when(c, o.name)) {
			c.Breaks(o.name, fmt.Sprintf("option %s changed, and %s", o.name, o.change.breaks))
		}
		if started(c, o.name) && o.change.added != "" {
			c.Note(o.change.added)
		}
		if removed(c, o.name) && o.change.unset != "" {
			c.Note(o.change.unset)
		}
	}
}

// Before writes what has to happen to messages before their table is altered.
func (c *Change) Before() { c.run(func(step change) func(*Change) { return step.before }) }

// After writes what has to happen to them once it is.
func (c *Change) After() { c.run(func(step change) func(*Change) { return step.after }) }

// ControlRows writes what has to happen to the rows that the queue keeps in control tables.
func (c *Change) ControlRows() { c.run(func(step change) func(*Change) { return step.rows }) }

func (c *Change) run(pick func(change) func(*Change)) {
	for _, o := range all {
		if step := pick(o.change); step != nil {
			step(c)
		}
	}
}

// Regrants reports whether the options now need a privilege that they did not.
func (c *Change) Regrants() bool {
	return slices.ContainsFunc(all, func(o *Option) bool { return o.change.regrants != nil && o.change.regrants(c, o.name) })
}

// WarnsOf reports whether an option names the hazard of a constraint itself.
func WarnsOf(check string) bool {
	return slices.ContainsFunc(all, func(o *Option) bool { return o.change.ownCheck == check })
}

func durationText(d time.Duration) string {
	if d == 0 {
		return "none"
	}
	count, unit := model.InUnits(d)
	return fmt.Sprintf("%d%s", count, unit.Short)
}

func rateText(r model.Rate) string { return fmt.Sprintf("%d/%s", r.Count, durationText(r.Per)) }

func wordIf(is bool, text string) string {
	if is {
		return text
	}
	return ""
}
