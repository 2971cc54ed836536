package check

import (
	"github.com/qgen-go/qgen/internal/condition"
	"github.com/qgen-go/qgen/internal/option"
)

func (c *checker) checkConditions() {
	for _, q := range c.schema.Queues {
		t := c.tables[q.Name]
		for _, s := range t.settings {
			if s.Name == option.CancelUnless && s.Value != "" {
				q.Options.CancelUnless = condition.Check(s.Value, func(_ int, message string) {
					c.errs.Addf(s.Pos, "%s: option %s: %s", t.subject, s.Name, message)
				})
			}
		}
	}
}
