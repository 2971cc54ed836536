package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// doubtSchedules points out each step that does not do what it seems to. One
// that does nothing at all is refused, unless the project already runs with it.
func (c *change) doubtSchedules() {
	for _, q := range c.now.Queues {
		cron := q.Options["cron"]
		spec, err := cronspec.Parse(cron, "")
		if err != nil || spec.Doubt == nil {
			continue
		}
		recorded := slices.ContainsFunc(c.old.Queues, func(old queue) bool { return old.Options["cron"] == cron })
		if spec.Doubt.Overshoots && !recorded {
			c.refusals.Addf(q.pos, "%s: option cron: %s", c.name(q.Name), spec.Doubt.Text)
		} else {
			c.note(q.Name, "option cron: "+spec.Doubt.Text)
		}
	}
}
