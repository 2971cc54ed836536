package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/option"
)

var _ option.IndexBuilder = optionScript{}

// BuildUnderLock takes an index out of those that are built after the main transaction.
// It is for a unique one, which rows that were added meanwhile could fail.
func (o optionScript) BuildUnderLock(suffix string, prepare func()) {
	e := o.edit
	table := e.name(e.now.Name)
	i := slices.IndexFunc(e.builds, func(b build) bool { return b.table == table && b.index.Suffix == suffix })
	if i < 0 {
		prepare()
		return
	}
	b := e.builds[i]
	e.builds = slices.Delete(e.builds, i, i+1)
	e.building = slices.ContainsFunc(e.builds, func(b build) bool { return b.table == table })
	if b.replace {
		// It may have gone already, with a column that it covered.
		o.script.addf("DROP INDEX IF EXISTS %s", e.name(b.name))
	}
	prepare()
	o.Hazard("scan", "the migration builds the unique index under its lock")
	o.script.createIndex("", b.name, table, b.index)
}
