package plan

import (
	"slices"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// change is the difference between two records, as SQL.
type change struct {
	old, now  *record
	recordPos diag.Pos
	confirm   confirmer
	refusals  diag.List
	notes     []string

	// Types go by their new SQL names, except as keys of typeNames.
	typeNames map[string]string // renames
	retired   map[string]bool   // dropped, or dropped and created again
	broken    map[string]bool   // no longer usable by older code
	altered   map[string]bool   // domains changed in place

	queuePairs map[string]string            // renames
	labelPairs map[string]map[string]string // renames, for each enum

	// labels must commit before anything uses them.
	labels script
	// The main transaction, in the order that it runs. Names are freed before they are taken.
	locks                                             []string
	typeRenames, queueNames, types, tables, typesLast script
	// Functions go before all of that and come after it, as they depend on types and tables.
	functionsFirst, functionsLast script
	// Then come the index builds, and a transaction that puts them in place.
	builds []build

	edits    []*edit  // the queues that are new or have changed
	subjects []string // names for the files
}

func compare(in Input, old, now *record) *change {
	c := &change{
		old: old, now: now, recordPos: in.recordPos(),
		confirm:   confirmer{in.Confirm, map[string]bool{}},
		typeNames: map[string]string{}, retired: map[string]bool{}, broken: map[string]bool{}, altered: map[string]bool{},
		labelPairs: map[string]map[string]string{},
	}
	c.compareTypes()
	c.compareLimits()
	c.compareQueues()
	c.doubtSchedules()
	c.confirm.refuseUnused(c.recordPos, &c.refusals)
	return c
}

// ddl is the main transaction's statements.
func (c *change) ddl() script {
	return slices.Concat(c.functionsFirst, c.typeRenames, c.queueNames, c.types, c.tables, c.typesLast, c.functionsLast)
}

// name qualifies a name of the namespace.
func (c *change) name(name string) string { return sqltext.Name(c.now.Namespace, name) }

// require refuses a breaking change unless the user has confirmed it.
func (c *change) require(pos diag.Pos, subject, problem, safeWay string) {
	if !c.confirm.allows(subject) {
		c.refusals.Addf(pos, "%s.%s: %s. %s; or confirm with %s",
			c.now.Namespace, subject, problem, safeWay, flag("allow-breaking", subject))
	}
}

func (c *change) note(subject, text string) {
	note := plaintext.Line(c.now.Namespace + "." + subject + ": " + text)
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// hazard warns both whoever generates the next statement and whoever reviews it.
func (c *change) hazard(s *script, subject, name, text string) {
	s.comment("Hazard (" + name + "): " + text + ".")
	c.note(subject, text)
}

// unclaimed returns the names among candidates that no queue or type had before.
// Only those can be the target of a rename, which never has to wait for another.
func (c *change) unclaimed(candidates []string) []string {
	return without(candidates, append(keys(c.old.Types), keys(c.old.Queues)...))
}
