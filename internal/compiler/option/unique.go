package option

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

const twins = "running code would go on treating duplicates in the old way"

var needsUnique = need{[]string{"unique"}, "the queue has no UNIQUE or PRIMARY KEY; declare one, or remove this"}

// unique is declared as a constraint, which the checker reads.
var unique = &Option{
	name: "unique",
	used: func(q *model.Queue) bool { return len(q.Unique) > 0 },
	text: func(q *model.Queue) string { return storage.List(storage.Names(q.Unique)) },
	store: func(t *storage.Table, q *model.Queue) {
		t.Indexes = append(t.Indexes, storage.Index{
			Suffix: storage.UniqueIndex, Unique: true, Keys: storage.List(storage.Names(q.Unique)), Where: wordIf(!q.Options.UniqueRetained, live),
		})
	},
	grants: func(_ *model.Schema, q *model.Queue) Grants {
		return Grants{Enqueue: wordIf(!q.Options.Replace, "SELECT ("+storage.List(storage.Names(q.Unique))+", q_state)")}
	},
	change: change{breaks: twins, regrants: set},
	sql: Slots{
		"unique where": ifLive + ` WHERE ` + live + `{{end}}`,
		"takes key":    ifLive + ` AND m.` + live + `{{end}}`,
	},
}

// live is true of a message that takes its unique key, unless finished ones do too.
const live = "q_state IN ('queued', 'unknown')"

const ifLive = `{{if not (or .Options.UniqueRetained .Options.UniquePer)}}`

var uniqueWhile = &Option{
	name: "unique_while",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.UniqueRetained, err = latter(value, "live", "retained")
		return err
	},
	needs:  needsUnique,
	text:   func(q *model.Queue) string { return wordIf(q.Options.UniqueRetained, "retained") },
	change: change{breaks: twins},
}

var retained = &Option{
	name: "unique_while = 'retained'",
	used: func(q *model.Queue) bool { return q.Options.UniqueRetained },
}
