package option

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

// deferral marks the messages that workers have put off for a key's rate or a limit, so that a change to that can call them back.
var deferral = &Option{
	used:    (*model.Queue).Defers,
	columns: []storage.Column{storage.Flag(storage.Deferred)},
	change: change{before: releaseDeferred, judge: func(c *Change) {
		if c.Undefers && !c.Was.Has("key_rate") { // which says so itself
			c.Breaks(LimitedBy, "it no longer has a limit with a key, and running workers need the column that marks what they put off")
		}
	}},
	sql: Slots{
		"lease sets":   `, q_deferred = false`,
		"record input": `, unnest(sqlc.arg(q_deferrals)::boolean[]) AS q_deferral`,
		"record keeps": ` q_input.q_deferral,`,
		"record sets":  ` q_deferred = q_fenced.q_deferral,`,
	},
}

// releaseDeferred makes those messages due, once what put them off no longer applies to them.
func releaseDeferred(c *Change) {
	if c.Was.Has("key_rate") && (!c.Now.Has("key_rate") || c.Changed("key")) || c.Relimits {
		c.Exec("UPDATE %s SET q_deferred = false, q_due_at = least(q_due_at, clock_timestamp())\n"+
			"WHERE q_deferred AND q_state = 'queued'", c.Table)
	}
}
