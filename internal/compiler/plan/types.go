package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

func (c *change) compareTypes() {
	pairs := c.renameTypes()
	var retired []string
	retire := func(name string) {
		c.retired[c.name(name)] = true
		retired = append(retired, name)
	}
	for _, name := range without(renamed(keys(c.old.Types), pairs), keys(c.now.Types)) {
		// Columns that use it are judged one by one.
		retire(name)
		c.subjects = append(c.subjects, name)
	}
	for _, now := range c.now.Types {
		old := find(c.old.Types, formerly(now.Name, pairs))
		before := len(c.labels) + len(c.ddl())
		switch {
		case old == nil:
			c.types.createType(c.now.Namespace, now)
		case old.isEnum() && now.isEnum() && c.alterEnum(*old, now):
		case !old.isEnum() && !now.isEnum() && c.alterDomain(*old, now):
		default:
			retire(now.Name)
			c.types.createType(c.now.Namespace, now)
		}
		if len(c.labels)+len(c.ddl()) > before || pairs[formerly(now.Name, pairs)] != "" {
			c.subjects = append(c.subjects, now.Name)
		}
	}
	if len(retired) == 0 {
		return
	}
	var aside []string
	c.typeRenames.comment("These types are dropped below, once no column uses them.")
	for i, name := range retired {
		temporary := fmt.Sprintf("q_retired_%d", i+1)
		c.typeRenames.addf("ALTER TYPE %s RENAME TO %s", c.name(name), temporary)
		aside = append(aside, c.name(temporary))
	}
	c.typesLast.comment("This fails, and nothing changes, if the application's own tables use one of them.")
	c.typesLast.addf("DROP TYPE %s", strings.Join(aside, ", "))
}

func (c *change) renameTypes() map[string]string {
	gone := without(keys(c.old.Types), keys(c.now.Types))
	pairs := c.confirm.renames("", gone, c.unclaimed(keys(c.now.Types)))
	for _, from := range gone {
		if to, ok := pairs[from]; ok {
			c.typeNames[c.name(from)] = c.name(to)
			c.broken[c.name(to)] = true
			c.hazard(&c.typeRenames, to, "old code", "code that uses the type's old name fails")
			c.typeRenames.addf("ALTER TYPE %s RENAME TO %s", c.name(from), sqltext.Name(to))
		}
	}
	return pairs
}

// typeNow spells an old type, or an array of it, as it is called after renames.
func (c *change) typeNow(sql string) string {
	element := strings.TrimSuffix(sql, "[]")
	if to, ok := c.typeNames[element]; ok {
		return to + sql[len(element):]
	}
	return sql
}

// mentionsRetired reports whether old SQL may depend on a type that is going.
func (c *change) mentionsRetired(sql string) bool {
	for name := range c.retired {
		for _, after := range strings.Split(sql, formerly(name, c.typeNames))[1:] {
			if !wordStart.MatchString(after) {
				return true
			}
		}
	}
	return false
}

// alterEnum reports false if the enum has to be created again: PostgreSQL can
// neither remove a label nor move one.
func (c *change) alterEnum(old, now namedType) bool {
	name, prefix := c.name(now.Name), now.Name+"."
	pairs := c.confirm.renames(prefix, without(old.Labels, now.Labels), without(now.Labels, old.Labels))
	c.labelPairs[name] = pairs
	for _, from := range old.Labels {
		if to, ok := pairs[from]; ok {
			c.broken[name] = true
			c.hazard(&c.typeRenames, prefix+to, "old code", "producers that send the old label fail")
			c.typeRenames.addf("ALTER TYPE %s RENAME VALUE %s TO %s", name, sqltext.String(from), sqltext.String(to))
		}
	}
	was := renamed(old.Labels, pairs)
	gone, added := without(was, now.Labels), without(now.Labels, was)
	for _, label := range gone {
		c.require(now.pos, prefix+label, "the label was removed, but queued messages and running producers may use it",
			renameHint(prefix, label, added)+"Keep it until no producer sends it and no message holds it")
	}
	reordered := !slices.Equal(without(was, gone), without(now.Labels, added))
	if reordered {
		c.require(now.pos, now.Name, "the labels were reordered, which changes how they compare and rewrites the queues that use them",
			"Keep the old labels in their order (new ones can go anywhere)")
	}
	if reordered || len(gone) > 0 {
		c.broken[name] = true
		return false
	}
	// These run before any rename, so they use the old names.
	for i, label := range now.Labels {
		if !slices.Contains(added, label) {
			continue
		}
		place := ""
		if i > 0 {
			place = " AFTER " + sqltext.String(formerly(now.Labels[i-1], pairs))
		} else if len(old.Labels) > 0 {
			place = " BEFORE " + sqltext.String(old.Labels[0])
		}
		c.labels.addf("ALTER TYPE %s ADD VALUE %s%s", c.name(old.Name), sqltext.String(label), place)
	}
	return true
}
