package plan

import (
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/store/model"
)

const replaceColumn = "Add a new column that is nullable or has a default, and drop this one once no code or message needs it"

func (e *edit) renameColumns() {
	was, now := keys(e.old.Fields), keys(e.now.Fields)
	e.columns = e.confirm.renames(e.now.Name+".", without(was, now), without(now, was))
}

// compareFields judges a message's columns by what running code can still read
// and write. The DDL comes from comparing the tables.
func (e *edit) compareFields() {
	prefix := e.now.Name + "."
	was, now := keys(e.old.Fields), keys(e.now.Fields)
	was = renamed(was, e.columns)
	for _, name := range without(was, now) {
		e.breaks(e.now.pos, prefix+name, "the column was removed, but queued messages hold it and running code uses it",
			renameHint(prefix, name, without(now, was))+"Keep it until no code or message needs it")
	}
	for _, f := range e.now.Fields {
		if old := find(e.old.Fields, formerly(f.Name, e.columns)); old != nil {
			e.compareField(*old, f)
		} else if f.required() {
			e.breaks(f.pos, prefix+f.Name, "the new column is required, but queued messages and running producers have no value for it",
				"Give it a DEFAULT or let it be NULL")
		}
	}
}

func (e *edit) compareField(old, now field) {
	subject := e.now.Name + "." + now.Name
	e.breaking = e.breaking || old.Name != now.Name
	for _, used := range append([]string{old.Base}, old.Domains...) {
		e.breaking = e.breaking || e.broken[e.typeNow(used)]
		e.locked = e.locked || e.altered[e.typeNow(used)]
	}
	dropped := e.droppedType(old)
	switch {
	case dropped != nil:
		added := e.unclaimed(keys(e.change.now.Types))
		e.breaks(now.pos, subject, fmt.Sprintf("its type %s is no longer declared, but running code uses it", e.name(dropped.Name)),
			renameHint("", dropped.Name, added)+"Keep the type declared until that code is gone")
	case !e.widens(old, now):
		e.breaks(now.pos, subject, fmt.Sprintf("its type changed from %s to %s, which queued messages and running code may not fit",
			old.resolved(), now.resolved()), replaceColumn)
	}
	switch {
	case old.Nullable && !now.Nullable:
		e.breaks(now.pos, subject, "it became NOT NULL, but queued messages and running producers may have NULL",
			"Keep it nullable until neither does")
	case !old.Nullable && now.Nullable:
		e.breaks(now.pos, subject, "it became nullable, but running workers cannot read NULL", replaceColumn)
	case now.required() && !old.required():
		e.breaks(now.pos, subject, "it lost its default, but running producers may rely on it",
			"Keep the default until every producer gives a value")
	}
}

// droppedType returns a type of the field's that is neither kept nor renamed.
func (e *edit) droppedType(old field) *namedType {
	for i, t := range e.change.old.Types {
		name := e.name(t.Name)
		if (name == old.Base || slices.Contains(old.Domains, name)) &&
			e.typeNames[name] == "" && find(e.change.now.Types, t.Name) == nil {
			return &e.change.old.Types[i]
		}
	}
	return nil
}

// widens reports whether every old value is kept as it is, in the same Go type.
func (c *change) widens(old, now field) bool {
	from, to := model.Kind(c.typeNow(old.Base)), model.Kind(now.Base)
	switch {
	case old.Array != now.Array:
		return false
	case from == to && slices.Equal(old.Size, now.Size):
		return true
	case from == model.Text || from == model.Varchar:
		return to == model.Text || to == model.Varchar && atLeast(now.Size, old.Size)
	case from != to || from == model.Char:
		return false
	case from == model.Numeric:
		return len(now.Size) == 0 || atLeast(now.Size, old.Size) && scale(now.Size) == scale(old.Size)
	default:
		return atLeast(now.Size, old.Size)
	}
}

// atLeast compares lengths or precisions, where none is the greatest.
func atLeast(a, b []int) bool { return len(a) == 0 || len(b) > 0 && a[0] >= b[0] }

func scale(size []int) int {
	if len(size) < 2 {
		return 0
	}
	return size[1]
}

func (f field) resolved() string {
	return model.Type{Kind: model.Kind(f.Base), Modifiers: f.Size, Array: f.Array}.SQL()
}

// conversion is the USING expression that turns old into now, or empty if
// PostgreSQL's own assignment does.
func (c *change) conversion(column string, old, now field) string {
	sameBase := c.typeNow(old.Base) == now.Base && old.Array == now.Array
	if (sameBase || c.widens(old, now)) && !c.retired[now.Base] {
		return ""
	}
	// Text leads to every type, and fails where a direct cast would round. The
	// cast leaves out the length, because a cast truncates and an assignment fails.
	target := now.Base
	if target == string(model.Char) {
		target = "bpchar" // plain char is char(1)
	}
	switch {
	case now.Array && !old.Array:
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN ARRAY[%[1]s::text::%s] END", column, target)
	case now.Array:
		return column + "::text[]::" + target + "[]"
	default:
		return column + "::text::" + target
	}
}
