package option

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// staging is a message's place in its key's line, which both parking and drawing go by.
var staging = &Option{
	used:    func(q *model.Queue) bool { return q.Options.Parks() || q.Options.Draws() },
	columns: []storage.Column{{Name: stage.Column, Type: "smallint", NotNull: true, Default: stage.New}},
	change:  change{after: restage},
	glue:    func(q *model.Queue) []field { return []field{goValue("PerKey", q.Options.PerKey())} },
}

func limitsKeys(t Texts) bool { return t.Has("ordered") || t.Has("key_concurrency") }

func staged(t Texts) bool { return limitsKeys(t) || draws(t) }

// blocks reports whether a message that has failed for good keeps its key.
func blocks(t Texts) bool { return t.Has("ordered") && !t.Has("on_dead") }

// restage leaves no message parked behind one that will never make way.
// A queue that stops parking needs nothing: its new due index has every queued row.
func restage(c *Change) {
	switch {
	case !staged(c.Now):
	case limitsKeys(c.Was) != limitsKeys(c.Now) || draws(c.Was) != draws(c.Now) || c.Rehashes() || c.Changed("ordered"):
		finished := stage.Left
		if blocks(c.Was) && blocks(c.Now) {
			finished = "CASE WHEN q_stage = " + stage.Admitted + " THEN " + stage.Admitted + " ELSE " + stage.Left + " END"
		}
		place := "CASE WHEN q_state <> 'queued' THEN " + finished + " WHEN q_token IS NOT NULL THEN " + stage.Admitted + " ELSE " + stage.New + " END"
		c.Hazard("in flight", "leased messages hold their keys, even beyond the limit; the others line up again")
		c.Exec("UPDATE %s SET q_stage = %s\nWHERE q_stage <> %[2]s", c.Table, place)
	case !blocks(c.Now) && (blocks(c.Was) || stopsClaiming(c)):
		c.Comment("A message that will not run again makes way for the next of its key.")
		c.Exec("WITH freed AS (UPDATE %s SET q_stage = "+stage.Left+" WHERE q_stage = "+stage.Admitted+" AND q_state <> 'queued' RETURNING q_key)\n"+
			"UPDATE %[1]s SET %s WHERE q_id IN (\n"+
			"    SELECT min(q_id) FROM %[1]s WHERE q_stage = "+stage.Parked+" AND q_state = 'queued' AND q_key IN (SELECT q_key FROM freed) GROUP BY q_key)",
			c.Table, stage.Promote("q_due_at", "clock_timestamp()"))
		if blocks(c.Was) {
			c.Note("running workers go on blocking a key at a dead message until they are replaced")
		}
	}
}
