package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// build is an index to add to a table that is in use.
type build struct {
	table   string // SQL
	name    string
	index   storage.Index
	replace bool // an index of that name serves until this one is ready
}

func (a *alteration) compareIndexes() {
	has := func(t storage.Table, index storage.Index) bool {
		return slices.ContainsFunc(t.Indexes, func(i storage.Index) bool { return i.Suffix == index.Suffix })
	}
	for _, index := range a.was.Indexes {
		if !has(a.is, index) || index.Suffix == storage.UniqueIndex && !slices.Contains(a.is.Indexes, index) {
			a.tables.addf("DROP INDEX %s", a.name(a.now.Name+index.Suffix))
		}
	}
	for _, index := range without(a.is.Indexes, a.was.Indexes) {
		if index.Suffix != storage.UniqueIndex {
			a.building = true
			a.builds = append(a.builds, build{a.table, a.now.Name + index.Suffix, index, has(a.was, index)})
		}
	}
}

// buildUnique works under the lock. A concurrent build that met twins would
// fail with the rest of the change committed and the old workers stopped.
func (a *alteration) buildUnique() {
	for _, index := range without(a.is.Indexes, a.was.Indexes) {
		if index.Suffix == storage.UniqueIndex {
			a.warn("", "scan", "the migration builds the unique index under its lock, and fails if the queue holds twins")
			a.tables.createIndex("", a.now.Name+index.Suffix, a.table, index)
		}
	}
}

// finish checks an index that was built under the given name, and puts it in place.
func (c *change) finish(s *script, b build, built string) {
	var rebuild script
	rebuild.addf("PERFORM qgen.lock_tables(ARRAY[%s])", sqltext.String(b.table))
	rebuild.addf("REINDEX INDEX %s", c.name(built))
	s.comment("Hazard (scan): if another tool left the build unfinished, it is repeated here under a lock.")
	s.addf("%s", conditional("NOT (SELECT indisvalid FROM pg_catalog.pg_index WHERE indexrelid = "+
		sqltext.String(c.name(built))+"::regclass)", rebuild))
	if b.replace {
		s.addf("PERFORM qgen.lock_tables(ARRAY[%s])", sqltext.String(b.table))
		// It may have gone already, with a column that it covered.
		s.addf("DROP INDEX IF EXISTS %s", c.name(b.name))
		s.addf("ALTER INDEX %s RENAME TO %s", c.name(built), sqltext.Name(b.name))
	}
}
