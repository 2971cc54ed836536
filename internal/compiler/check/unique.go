package check

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
)

// maxIndexColumns is PostgreSQL's limit.
const maxIndexColumns = 32

// uniqueness is a queue's UNIQUE or PRIMARY KEY as declared.
type uniqueness struct {
	constraint
	columns []string
}

// addUnique takes the constraint of a column, or of the table if col is nil. Its
// name is let pass, because pg_dump always writes one.
func (t *table) addUnique(at site, con *pg.Constraint, col *column) {
	if first := t.unique; first != nil {
		at.errorf(con.Location, "a queue has one UNIQUE or PRIMARY KEY, so that a duplicate has one twin; remove this or the one at %s", first.at.Pos(first.Location))
		return
	}
	refuse := func(found bool, message string) {
		if found {
			at.errorf(con.Location, "%s", message)
		}
	}
	refuse(con.Deferrable || con.Initdeferred, "a duplicate is found as it is enqueued; remove DEFERRABLE and INITIALLY")
	refuse(con.NullsNotDistinct, "a message with NULL has no twin; remove NULLS NOT DISTINCT, and make the columns NOT NULL")
	refuse(len(con.Including) > 0, "qgen chooses a queue's indexes; remove INCLUDE")
	refuse(len(con.Options) > 0 || con.Indexspace != "", "qgen decides how a queue is stored; remove the constraint's WITH and USING INDEX TABLESPACE")
	refuse(con.Indexname != "", "qgen chooses a queue's indexes; list the columns instead of USING INDEX")
	t.unique = &uniqueness{constraint{at, con}, pgparse.Strings(con.Keys)}
	if col != nil {
		t.unique.columns = []string{col.def.Colname}
	}
}

// uniqueColumns finds the constraint's columns by their places in the table, and
// makes those of a PRIMARY KEY NOT NULL.
func (t *table) uniqueColumns() []int {
	u := t.unique
	if u == nil {
		return nil
	}
	if len(u.columns) > maxIndexColumns {
		u.at.errorf(u.Location, "an index can have at most %d columns; list fewer", maxIndexColumns)
	}
	var places []int
	for _, name := range u.columns {
		col := t.find(u.at, name)
		if col == nil {
			continue
		}
		place := slices.Index(t.columns, col)
		if slices.Contains(places, place) {
			u.at.errorf(u.Location, "%s is listed twice; remove one", quote(name))
		}
		if u.Contype == pg.ConstrType_CONSTR_PRIMARY {
			if col.notNull = true; col.null {
				u.at.errorf(u.Location, "%s is declared NULL, which a PRIMARY KEY cannot be; remove NULL, or write UNIQUE", quote(name))
			}
		}
		places = append(places, place)
	}
	return places
}

func (t *table) buildUnique(q *model.Queue, places []int) {
	for _, place := range places {
		col := q.Columns[place]
		if col.Type.Resolve().Kind == model.JSON {
			t.unique.at.errorf(t.unique.Location, "%s is json, whose values cannot be compared; use jsonb", quote(col.Name))
		}
		q.Unique = append(q.Unique, col)
	}
}
