package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// compareResult allows only new fields, which older rows read as zero values.
func (e *edit) compareResult() {
	var problem string
	if (len(e.old.Result) == 0) != (len(e.now.Result) == 0) {
		problem = "option result changed, and running workers would disagree with new code on whether a message leaves one"
	}
	for _, old := range e.old.Result {
		e.breaking = e.breaking || e.broken[e.typeNow(old.Base)]
		switch now := find(e.now.Result, old.Name); {
		case problem != "":
		case now == nil:
			problem = fmt.Sprintf("the result's column %s was removed, but running code uses it", old.Name)
		case e.typeNow(old.Type) != now.Type:
			problem = fmt.Sprintf("the result's column %s changed from %s to %s, which kept results and running code may not fit", old.Name, old.Type, now.Type)
		}
	}
	if problem != "" {
		e.breaksOption(option.Result, problem)
	}
}

// followTargets makes a queue change with the targets of its follow-ups, which its
// workers insert into. That alters no table of its own, so it goes no further up a chain.
func followTargets(all []*edit) {
	targets := map[string]edit{}
	for _, e := range all {
		targets[e.now.Name] = *e
	}
	for _, e := range all {
		e.followChildren(targets)
		for _, name := range followUps {
			if target, has := targets[e.now.Options[name]]; has && e.old != nil {
				e.follow(name, &target)
			}
		}
	}
}

func (e *edit) follow(name string, target *edit) {
	if !e.changed(name) {
		e.compareFills(name, target)
	}
	e.enqueuesTo(target)
}

func (e *edit) enqueuesTo(target *edit) {
	if !target.bumped {
		return
	}
	if target.breaking && !e.breaking {
		e.breaking, e.locked = true, true
		e.note(e.now.Name, stopsWorkers+", because they enqueue to "+target.now.Name)
	}
	e.bumped = true
}

// compareFills finds the columns of a follow-up's target that no longer get a
// value. They are matched by name, so a rename of either side would part them silently.
func (e *edit) compareFills(name string, target *edit) {
	for _, old := range e.old.fillsOf(name) {
		column := cmp.Or(target.columns[old.Column], old.Column)
		if find(target.now.Fields, column) != nil && !slices.ContainsFunc(e.now.fillsOf(name), func(f fill) bool { return f.Column == column }) {
			e.require(e.now.pos, e.now.Name+":"+name, fmt.Sprintf("%s would no longer get its value when a message finishes", sqltext.Name(target.now.Name, column)),
				"Give it the same name as its source, or drop it too")
		}
	}
}
