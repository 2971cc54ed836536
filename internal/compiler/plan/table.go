package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// alteration writes the statements for one table that is kept.
type alteration struct {
	*edit
	table    string // SQL, after any rename
	was, is  storage.Table
	retyping bool
}

func (e *edit) alterTable(old, now storage.Table) {
	a := &alteration{edit: e, table: e.name(now.Name(e.now.Name)), was: old, is: now}
	if old.Suffix == "" {
		a.followColumns()
		a.forgetShards()
	}
	for _, c := range now.Columns {
		if was := old.Column(formerly(c.Name, e.columns)); was != nil && a.retyped(*was, c) {
			a.retyping = true
		}
	}
	// A check would keep the casts of the types that it was written for.
	var kept []storage.Check
	for _, check := range a.was.Checks {
		if slices.Contains(now.Checks, check) && !a.retyping && !e.mentionsRetired(check.Expr) {
			kept = append(kept, check)
		} else {
			a.alter("DROP CONSTRAINT " + sqltext.Name(check.Name))
		}
	}
	newKey := !slices.Equal(renamed(a.was.PrimaryKey, e.columns), now.PrimaryKey)
	if newKey && len(a.was.PrimaryKey) > 0 {
		if !e.reshards() {
			e.breaksStorage("its primary key")
		}
		a.alter("DROP CONSTRAINT " + sqltext.Name(old.KeyName(e.now.Name)))
	}
	a.compareIndexes()
	a.compareColumns()
	a.buildUnique()
	if newKey && len(now.PrimaryKey) > 0 {
		a.warn("", "scan", "the migration builds the primary key under its lock")
		a.alter("ADD " + keyClause(e.now.Name, now))
	}
	// Never NOT VALID: an UPDATE checks the row again, so one old message would fail a whole lease.
	for _, check := range without(now.Checks, kept) {
		if !slices.Contains(old.Checks, check) && !option.WarnsOf(check.Name) {
			a.warn("", "scan", checkHazard(check))
		}
		a.alter("ADD " + checkClause(check))
	}
	if reset := without(slices.Sorted(maps.Keys(old.Storage)), slices.Collect(maps.Keys(now.Storage))); len(reset) > 0 {
		a.alter("RESET (" + strings.Join(reset, ", ") + ")")
	}
	if set := without(settings(now.Storage), settings(old.Storage)); len(set) > 0 {
		a.alter("SET (" + strings.Join(set, ", ") + ")")
	}
}

func (a *alteration) alter(action string) { a.tables.addf("ALTER TABLE %s %s", a.table, action) }

func (a *alteration) warn(column, name, text string) {
	subject := a.is.Name(a.now.Name)
	if column != "" {
		subject += "." + column
	}
	a.hazard(&a.tables, subject, name, text)
}

func (a *alteration) compareColumns() {
	for _, c := range a.was.Columns {
		if to, ok := a.columns[c.Name]; ok {
			a.warn(to, "old code", "producers that use the column's old name fail")
			a.alter("RENAME COLUMN " + sqltext.Name(c.Name) + " TO " + sqltext.Name(to))
		} else if a.is.Column(c.Name) == nil {
			// An option has its own confirmation, and only a result outlives its use.
			optional := c.Own && option.Owns(c.Name)
			if c.Own && !optional {
				a.breaksStorage("column " + c.Name)
			}
			if !optional || a.old.stored(c.Name) != nil {
				a.warn(c.Name, "data loss", "every message loses this column's value")
			}
			a.alter("DROP COLUMN " + sqltext.Name(c.Name))
		}
	}
	for _, c := range a.is.Columns {
		if was := a.was.Column(formerly(c.Name, a.columns)); was != nil {
			a.alterColumn(*was, c)
		} else {
			a.addColumn(c)
		}
	}
}

func (a *alteration) addColumn(c storage.Column) {
	f := find(a.now.Fields, c.Name)
	switch {
	case c.Name == shard.Column:
		a.addShards(c)
		return
	case f != nil && f.required():
		a.warn(c.Name, "needs an empty queue", "the migration fails if the queue holds any message, finished ones included")
	case c.Generated != "":
		a.warn("", "rewrite", "the migration hashes every message's key under its lock")
	case c.Type == storage.Serial || mayBeVolatile(c.Default) || f != nil && (len(f.Domains) > 0 && !f.Array):
		a.warn(c.Name, "rewrite", "a volatile default, or a domain with constraints, makes the migration rewrite the table under its lock")
	}
	a.alter("ADD COLUMN " + columnClause(c))
}

func (a *alteration) retyped(old, now storage.Column) bool {
	return a.typeNow(old.Type) != now.Type || a.mentionsRetired(old.Type)
}

func (a *alteration) alterColumn(old, now storage.Column) {
	alter := func(action string) { a.alter("ALTER COLUMN " + sqltext.Name(now.Name) + " " + action) }
	retyped := a.retyped(old, now)
	if old.Default != "" && (retyped || a.mentionsRetired(old.Default)) {
		alter("DROP DEFAULT")
		old.Default = ""
	}
	if old.NotNull && !now.NotNull {
		alter("DROP NOT NULL")
	}
	if retyped {
		alter("TYPE " + now.Type + a.using(old, now))
	}
	if old.Default != now.Default {
		alter(defaultAction(now.Default))
	}
	if now.NotNull && !old.NotNull {
		a.warn(now.Name, "scan", notNullHazard)
		alter("SET NOT NULL")
	}
}

// using returns the USING clause of a change of type, if any, and names the hazard.
func (a *alteration) using(old, now storage.Column) string {
	name := sqltext.Name(now.Name)
	was, is := a.old.stored(old.Name), a.now.stored(now.Name)
	if was == nil || is == nil {
		a.breaksStorage("column " + now.Name)
		return " USING " + name + "::text::" + now.Type
	}
	using := a.conversion(name, *was, *is)
	switch {
	case !a.widens(*was, *is):
		a.warn(now.Name, "rewrite", "the migration converts every value under its lock, rounds to the new precision, and fails if one does not fit")
	case using != "" || is.Array || len(is.Domains) > 0:
		a.warn(now.Name, "rewrite", "the migration rewrites the table under its lock, and fails if a value does not fit the new type")
	default:
		a.warn(now.Name, "prepared statements", "a prepared statement that returns this column may fail once, and is then prepared again")
	}
	if using == "" {
		return ""
	}
	return " USING " + using
}

var (
	stringConstant = regexp.MustCompile(`'[^']*'`)
	wordStart      = regexp.MustCompile(`^\w`)
	harmlessCall   = regexp.MustCompile(`\bnow\(\)|::[\w ]+\([\d, ]+\)`)
)

// mayBeVolatile errs towards yes: only the database knows a function's volatility.
func mayBeVolatile(sql string) bool {
	return strings.Contains(harmlessCall.ReplaceAllString(stringConstant.ReplaceAllString(sql, "''"), ""), "(")
}
