package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// Confirmations are the user's word on changes that qgen would otherwise refuse.
// Names have no namespace or quotes, and an owner goes by its new name. A
// confirmation that matches nothing is an error.
type Confirmations struct {
	// Renames are OLD=NEW for a queue or a type, and OWNER.OLD=NEW for a column
	// or an enum label.
	Renames []string
	// Breaking names QUEUE, QUEUE.COLUMN, QUEUE:OPTION, ENUM or ENUM.LABEL.
	Breaking []string
	// Redo withdraws the migrations that are not in the record, and plans anew.
	Redo bool
	// Reformat converts the migrations to a changed format. Checksums are kept.
	Reformat bool
}

// confirmer matches confirmations against changes. It never parses one, so
// names may hold any character.
type confirmer struct {
	Confirmations
	used map[string]bool
}

func (c *confirmer) allows(subject string) bool {
	c.used[flag("allow-breaking", subject)] = true
	return slices.Contains(c.Breaking, subject)
}

// renames pairs names that went with names that came. prefix is "OWNER." or empty.
func (c *confirmer) renames(prefix string, gone, added []string) map[string]string {
	pairs := map[string]string{}
	for _, from := range gone {
		for i, to := range added {
			if text := prefix + from + "=" + to; slices.Contains(c.Renames, text) {
				c.used[flag("rename", text)] = true
				pairs[from] = to
				added = slices.Delete(slices.Clone(added), i, i+1)
				break
			}
		}
	}
	return pairs
}

func (c *confirmer) refuseUnused(pos diag.Pos, refusals *diag.List) {
	for _, text := range c.Renames {
		if given := flag("rename", text); !c.used[given] {
			refusals.Addf(pos, "%s matches nothing; expected OLD=NEW or OWNER.OLD=NEW, "+
				"where this edit removes the name OLD and adds the name NEW", given)
		}
	}
	for _, subject := range c.Breaking {
		if given := flag("allow-breaking", subject); !c.used[given] {
			refusals.Addf(pos, "%s matches no breaking change; run without it to see what has to be confirmed", given)
		}
	}
}

var shellWord = regexp.MustCompile(`^[\w.:=-]+$`)

// flag spells a flag so that it can be pasted into a shell.
func flag(name, value string) string {
	if !shellWord.MatchString(value) {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--" + name + " " + value
}

// renameHint offers the rename that a removal may really be.
func renameHint(prefix, gone string, added []string) string {
	switch len(added) {
	case 0:
		return ""
	case 1:
		return "If it was renamed, pass " + flag("rename", prefix+gone+"="+added[0]) + ". "
	default:
		return "If it was renamed, pass " + flag("rename", prefix+gone+"=NEW_NAME") + ". "
	}
}

// renamed applies pairs to names.
func renamed(names []string, pairs map[string]string) []string {
	result := slices.Clone(names)
	for i, name := range names {
		if to, ok := pairs[name]; ok {
			result[i] = to
		}
	}
	return result
}

// formerly is the name that pairs turned into name, or else name.
func formerly(name string, pairs map[string]string) string {
	for from, to := range pairs {
		if to == name {
			return from
		}
	}
	return name
}
