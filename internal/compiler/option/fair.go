package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/stage"
)

var fair = &Option{
	name: "fair",
	used: func(q *model.Queue) bool { return q.Options.Fair },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Fair, err = boolean(value)
		return err
	},
	needs: needsKey,
	text:  func(q *model.Queue) string { return strconv.FormatBool(q.Options.Fair) },
}

// drawing is how the keys of a queue take turns. A message waits in its key's line until a draw admits and leases it.
var drawing = &Option{
	used:  func(q *model.Queue) bool { return q.Options.Draws() },
	store: storeLines,
	change: change{
		judge: func(c *Change) {
			if draws(c.Was) != draws(c.Now) && c.Changed("fair") { // the other options that decide this say so themselves
				c.Breaks("fair", "option fair changed, and running workers read a due index that is replaced")
			}
		},
		regrants: func(c *Change, _ string) bool { return !staged(c.Was) && draws(c.Now) },
	},
	sql: Slots{
		"waiting":    ` AND {{row.Drawn}}`,
		"statements": `{{template "draw" .}}`,
	},
	glue: func(*model.Queue) []field { return []field{goValue("Fair", true)} },
}

func draws(t Texts) bool { return t.Has("fair") || t.Has("priorities") && t.Has("key_concurrency") }

// storeLines splits the due index by stage, and adds those by key. Their conditions are spelled so that no other statement can take them.
func storeLines(t *storage.Table, q *model.Queue) {
	due, line := t.Index(storage.DueIndex), "q_key, q_due_at, q_id"
	if due.Keys = stage.Column + ", " + due.Keys; q.Options.Ordered {
		line = "q_key, (q_id + 0), q_due_at"
	} else if q.Options.Priorities > 1 {
		line = level + ", " + line
	}
	t.Indexes = append(t.Indexes, storage.Index{Suffix: storage.LineIndex, Keys: line, Where: "q_stage + 0 < " + stage.Admitted})
	if q.Options.PerKey() > 0 {
		t.Indexes = append(t.Indexes, storage.Index{Suffix: storage.AdmittedIndex, Keys: "q_key, q_due_at", Where: "q_stage + 0 = " + stage.Admitted})
	}
}
