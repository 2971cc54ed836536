package declare

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/river/bridge"
	"github.com/qgen-go/qgen/internal/store/model"
)

// insertOptsMethod is that of the arguments, if River would call it.
func insertOptsMethod(args *types.TypeName) *types.Func {
	m := method(args.Type(), "InsertOpts")
	if m == nil || m.Signature().Params().Len() > 0 || m.Signature().Results().Len() != 1 {
		return nil
	}
	if result := m.Signature().Results().At(0).Type(); canBeNil(result) || fromRiver(result, "InsertOpts") == nil {
		return nil
	}
	return m
}

// readInsertOpts carries over what the arguments' own method says.
func (d *draft) readInsertOpts(m *types.Func) {
	if ofValue := types.NewMethodSet(d.args.Type()); ofValue.Lookup(nil, "Kind") != nil && ofValue.Lookup(nil, "InsertOpts") == nil {
		d.notef(m.Pos(), "River calls its InsertOpts only if it is inserted as a pointer, but the queue's options hold for all; remove those that never applied")
	}
	opts := literal(d.src.returned(m))
	if opts == nil {
		d.notef(m.Pos(), "InsertOpts does not just return a literal, so its attempts, priority and uniqueness were not read; declare them yourself")
		return
	}
	for _, set := range d.src.settingsOf(opts) {
		switch set.name {
		case "MaxAttempts":
			d.readAttempts(set.value)
		case "UniqueOpts":
			d.readUnique(set.value)
		default:
			d.readOption(set.name, set.value)
		}
	}
}

// readCallOpts carries over what one call says, which need not hold for all jobs of the kind.
func (d *draft) readCallOpts(settings []setting) {
	for _, set := range settings {
		switch set.name {
		case "MaxAttempts", "UniqueOpts":
			d.notef(set.value.Pos(), "a call sets %s for its own job, but a queue has the same for all; declare it, or give those jobs another queue", set.name)
		default:
			d.readOption(set.name, set.value)
		}
	}
}

func (d *draft) readOption(name string, value ast.Expr) {
	switch name {
	case "Priority":
		if level, ok := d.integer(value); !ok || level > 1 {
			d.priorities = true
			d.notef(value.Pos(), "a priority counts only within this queue, and each Enqueue has to pass it with framework.Priority")
		}
	case "Tags", "Metadata":
		column := bridge.Column("River" + name)
		d.extras[column] = true
		d.notef(value.Pos(), "each Enqueue has to give its %s, in %s", name, column)
	case "ScheduledAt":
		d.notef(value.Pos(), "each Enqueue has to pass its ScheduledAt with framework.At")
	case "Queue":
		d.notef(value.Pos(), "it no longer shares a River queue's workers; limit it with concurrency or global_concurrency")
	case "Pending":
		d.notef(value.Pos(), "there is no pending state; enqueue the message when it may run, or let a group or on_finish do so")
	default:
		d.notef(value.Pos(), "the option %s was not carried over", name)
	}
}

func (d *draft) integer(e ast.Expr) (int64, bool) {
	if value := d.src.constant(e); value != nil {
		return constant.Int64Val(constant.ToInt(value))
	}
	return 0, false
}

func (d *draft) readAttempts(value ast.Expr) {
	attempts, ok := d.integer(value)
	switch {
	case !ok:
		d.notef(value.Pos(), "MaxAttempts is not a constant, so the queue allows 25; set max_attempts")
	case attempts > 0:
		d.options = append(d.options, fmt.Sprint("max_attempts = ", min(attempts, 32767)))
	}
	if attempts == 1 {
		d.notef(value.Pos(), "a message whose worker dies gets one more attempt; if it must never run twice, declare delivery = 'at_most_once'")
	}
}

// readUnique declares no uniqueness that is much wider than River's, as that would skip messages.
func (d *draft) readUnique(value ast.Expr) {
	none := func(why string) { d.notef(value.Pos(), "it is not unique, as %s", why) }
	opts := literal(value)
	if opts == nil {
		none("UniqueOpts is not a literal; add UNIQUE yourself")
		return
	}
	fields := map[string]ast.Expr{}
	for _, set := range d.src.settingsOf(opts) {
		fields[set.name] = set.value
	}
	set := func(name string) bool {
		value := d.src.constant(fields[name])
		return fields[name] != nil && (value == nil || !slices.Contains([]string{"false", "0"}, value.String()))
	}
	states, readable := d.uniqueStates(fields["ByState"])
	period := d.uniquePeriod(fields["ByPeriod"])
	switch key, whole := d.uniqueKey(); {
	case len(fields) == 0:
	case set("ByPeriod") && period == 0:
		none("ByPeriod is not a constant of whole seconds, up to ten years; add UNIQUE and unique_per yourself")
	case set("ByPeriod") && readable && !slices.Contains(states, "completed"):
		none("unique_per also counts finished messages, which ByState leaves out; add UNIQUE, with or without unique_per, yourself")
	case !readable, set("ByArgs") && d.src.constant(fields["ByArgs"]) == nil:
		none("UniqueOpts is not constant; add UNIQUE yourself")
	case !set("ByArgs"), len(key) == 0:
		none("UNIQUE needs a column; add one with a constant default")
	case !whole:
		none("the unique fields are inside a jsonb column; give them columns of their own")
	default:
		d.unique = key
		if period > 0 {
			d.options = append(d.options, "unique_per = "+durationLiteral(period), "retain = "+durationLiteral(max(period, 24*time.Hour)))
			d.notef(value.Pos(), "a dead or cancelled message also counts as a twin in its period, which is that of its enqueue and not of its due time")
		} else if slices.Contains(states, "completed") {
			d.options = append(d.options, "unique_while = 'retained'", "retain = '24h'")
			d.notef(value.Pos(), "a dead or cancelled message also counts as a twin, until it is purged")
		}
		if !slices.Contains(states, "retryable") {
			d.notef(value.Pos(), "a message that waits for a retry also counts as a twin")
		}
		inKey := slices.DeleteFunc(slices.Clone(d.columns), func(c column) bool { return !slices.Contains(key, c.name) })
		if slices.ContainsFunc(inKey, func(c column) bool { return c.nullable }) {
			d.notef(value.Pos(), "a message with NULL in a unique column has no twin; make those NOT NULL")
		}
		if slices.ContainsFunc(inKey, column.unbounded) {
			d.notef(value.Pos(), "an enqueue fails if its unique columns take over about 2,700 bytes; if they can, make a hash of them the key")
		}
		if set("ExcludeKind") || set("ByQueue") {
			d.notef(value.Pos(), "twins are looked for in this whole queue, and in no other")
		}
	}
}

// uniquePeriod reads ByPeriod. It gives zero for one that unique_per does not take.
func (d *draft) uniquePeriod(byPeriod ast.Expr) time.Duration {
	const longest = 3650 * 24 * time.Hour
	nanoseconds, _ := d.integer(byPeriod)
	if period := time.Duration(nanoseconds); period > 0 && period <= longest && period%time.Second == 0 {
		return period
	}
	return 0
}

func durationLiteral(d time.Duration) string {
	count, unit := model.InUnits(d)
	return fmt.Sprintf("'%d%s'", count, unit.Short)
}

// uniqueStates reads ByState. Of River's default it gives only those that a program can leave out.
func (d *draft) uniqueStates(byState ast.Expr) (states []string, readable bool) {
	usual := []string{"completed", "retryable"}
	if call, ok := byState.(*ast.CallExpr); ok {
		callee, ok := call.Fun.(*ast.SelectorExpr)
		return usual, ok && callee.Sel.Name == "UniqueOptsByStateDefault"
	}
	listed := literal(byState)
	if listed == nil || len(listed.Elts) == 0 {
		return usual, listed != nil || byState == nil
	}
	for _, state := range listed.Elts {
		value := d.src.constant(state)
		if value == nil {
			return nil, false
		}
		states = append(states, strings.Trim(value.String(), `"`))
	}
	return states, true
}

// uniqueKey lists the columns that are tagged unique or, if none is, all. It reports whether they are the whole key.
func (d *draft) uniqueKey() (key []string, whole bool) {
	var all []string
	whole = true
	for _, c := range d.columns {
		if all, whole = append(all, c.name), whole && !c.uniqueInside; c.unique {
			key = append(key, c.name)
		}
	}
	if len(key) == 0 {
		return all, whole
	}
	return key, whole
}
