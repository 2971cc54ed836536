package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// alterDomain reports false if the domain has to be created again. Whether the
// change breaks anything is judged at each column that uses the domain.
func (c *change) alterDomain(old, now namedType) bool {
	if c.typeNow(old.Base) != now.Base || c.mentionsRetired(old.Base+" "+old.Default+" "+join(old.Checks, " ", checkClause)) {
		return false
	}
	if old.NotNull == now.NotNull && old.Default == now.Default && slices.Equal(old.Checks, now.Checks) {
		return true
	}
	name := c.name(now.Name)
	if c.old.nests(c.name(old.Name)) || c.now.nests(name) {
		return false
	}
	c.altered[name] = true

	// Columns are added and converted while the domain is at its loosest.
	for _, check := range without(old.Checks, now.Checks) {
		c.types.addf("ALTER DOMAIN %s DROP CONSTRAINT %s", name, sqltext.Name(check.Name))
	}
	if old.Default != now.Default {
		c.types.addf("ALTER DOMAIN %s %s", name, defaultAction(now.Default))
	}
	switch {
	case old.NotNull && !now.NotNull:
		c.types.addf("ALTER DOMAIN %s DROP NOT NULL", name)
	case now.NotNull && !old.NotNull:
		c.hazard(&c.typesLast, now.Name, "scan", notNullHazard)
		c.typesLast.addf("ALTER DOMAIN %s SET NOT NULL", name)
	}
	for _, check := range without(now.Checks, old.Checks) {
		c.hazard(&c.typesLast, now.Name, "scan", checkHazard(check))
		c.typesLast.addf("ALTER DOMAIN %s ADD %s", name, checkClause(check))
	}
	return true
}

// nests reports whether a domain is inside an array, where ALTER DOMAIN cannot
// validate it, or under another domain, which keeps a copy of its default.
func (r *record) nests(domain string) bool {
	for _, t := range r.Types {
		if t.Base == domain || t.Base == domain+"[]" {
			return true
		}
	}
	return slices.ContainsFunc(r.Queues, func(q queue) bool {
		return slices.ContainsFunc(q.Fields, func(f field) bool { return f.Type == domain+"[]" })
	})
}

const notNullHazard = "the migration reads every message under its lock, and fails if one holds NULL"

func checkHazard(check storage.Check) string {
	return "the migration reads every message under its lock, and fails if one breaks " + check.Name +
		"; from then on so does a producer that breaks it"
}

func defaultAction(sql string) string {
	if sql == "" {
		return "DROP DEFAULT"
	}
	return "SET DEFAULT " + sql
}
