package plan

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/control/schema"
)

// NextVersion is Next as a later qgen might be, with more control upgrades and
// another layout.
func NextVersion(in Input, moreUpgrades []string, relayout func([]storage.Table) []storage.Table) (Output, error) {
	upgrades, err := schema.Upgrades()
	if err != nil {
		return Output{}, err
	}
	now := describe(in.Schema)
	for i, q := range now.Queues {
		now.Queues[i].Tables = relayout(q.Tables)
	}
	return next(in, append(upgrades, moreUpgrades...), now)
}
