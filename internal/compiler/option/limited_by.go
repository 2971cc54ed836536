package option

import (
	"errors"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// LimitedBy names limits, which the checker looks up.
const LimitedBy = "limited_by"

var limitedBy = &Option{
	name: LimitedBy,
	read: func(_ *model.Queue, value string) error {
		if ReadUses(value) == nil {
			return errors.New("expected the names of limits, each with the column of its cost if it has one, such as 'llm' or 'llm, llm_tokens cost tokens'")
		}
		return nil
	},
	text: func(q *model.Queue) string {
		return joinUses(q, ", ", func(u model.Use) string {
			if u.Cost == nil {
				return u.Limit.Name
			}
			return u.Limit.Name + " cost " + sqltext.Name(u.Cost.Name)
		})
	},
	change: change{
		judge: func(c *Change) {
			if set(c, LimitedBy) {
				c.Note("running workers keep to the limits that they were generated with until they are replaced")
			}
		},
		regrants: set,
	},
	sql: Slots{"leased": `, ARRAY[{{.Uses}}]::bigint[] AS q_uses`},
	glue: func(q *model.Queue) []field {
		return []field{goValue("LimitedBy", joinUses(q, " ", func(u model.Use) string { return u.Limit.Name }))}
	},
}

func joinUses(q *model.Queue, separator string, spell func(model.Use) string) string {
	texts := make([]string, len(q.LimitedBy))
	for i, use := range q.LimitedBy {
		texts[i] = spell(use)
	}
	return strings.Join(texts, separator)
}

// joining is how a start suits several limits at one time. The queue's own rates are then kept with the shared ones.
var joining = &Option{
	used:   (*model.Queue).JoinsLimits,
	grants: always(Grants{Worker: []Grant{{All, "qgen.buckets"}, {"SELECT", "qgen.limits, qgen.rates, qgen.key_rates"}}}),
	change: change{
		judge: func(c *Change) {
			for _, name := range []string{"rate", "key_rate"} {
				if c.keeps(name) && joins(c.Was) != joins(c.Now) {
					c.Breaks(name, "option "+name+" is now counted together with other limits or apart from them, and running workers would each allow it again")
				}
			}
		},
		regrants: func(c *Change, _ string) bool { return !joins(c.Was) && joins(c.Now) },
	},
}

func joins(t Texts) bool {
	return t.Has(LimitedBy) || t.Has("key_rate") && (t.Has("rate") || t.Has("global_concurrency"))
}

// WrittenUse is one limit of limited_by, as it is written.
type WrittenUse struct {
	Limit []string // its name, which may follow a namespace
	Cost  string   // a column, or empty
}

// ReadUses reads the value of limited_by. It gives nil for anything else.
func ReadUses(value string) (uses []WrittenUse) {
	name := func() (string, bool) {
		found, rest := firstIdentifier(value)
		value = rest
		return found, found != ""
	}
	take := func(mark string) (taken bool) {
		value, taken = strings.CutPrefix(value, mark)
		return taken
	}
	for more := true; more; more = take(",") {
		var use WrittenUse
		for dotted := true; dotted; dotted = len(use.Limit) < 2 && take(".") {
			part, ok := name()
			if use.Limit = append(use.Limit, part); !ok {
				return nil
			}
		}
		if word, ok := name(); ok {
			if use.Cost, ok = name(); !ok || word != "cost" {
				return nil
			}
		}
		uses = append(uses, use)
	}
	if value != "" {
		return nil
	}
	return uses
}
