package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// retypesKey reports whether a column of the old key is converted, which
// PostgreSQL refuses while a generated column reads it.
func (e *edit) retypesKey() bool {
	return slices.ContainsFunc(e.old.Key, func(name string) bool {
		was, is := e.old.Tables[0].Column(name), e.now.Tables[0].Column(renamed([]string{name}, e.columns)[0])
		return was != nil && is != nil && (e.typeNow(was.Type) != is.Type || e.mentionsRetired(was.Type))
	})
}

// followColumns settles what is built on the message's columns, before they
// change. PostgreSQL carries a rename into an index; a hash that no longer fits
// is dropped here, and so is added again as if it were new.
func (a *alteration) followColumns() {
	options := a.options(nil)
	a.was.Columns, a.was.Indexes = slices.Clone(a.was.Columns), slices.Clone(a.was.Indexes)
	for i, index := range a.was.Indexes {
		if index.Suffix == storage.UniqueIndex {
			if a.was.Indexes[i].Keys = options.Was["unique"]; a.was.Sharding != nil {
				a.was.Indexes[i].Keys += ", " + shard.Column
			}
		}
	}
	if len(a.old.Key) == 0 || !options.Rehashes() {
		return
	}
	if !options.Changed("key") {
		a.breaksOption("key", "a column of the key changed its type, and running workers need the hashes that are computed again")
	}
	a.alter("DROP COLUMN " + storage.Key)
	a.was.Columns = slices.DeleteFunc(a.was.Columns, func(c storage.Column) bool { return c.Name == storage.Key })
	a.was.Indexes = slices.DeleteFunc(a.was.Indexes, func(i storage.Index) bool {
		return i.Suffix == storage.KeyIndex || i.Suffix == storage.LineIndex || i.Suffix == storage.AdmittedIndex
	})
}
