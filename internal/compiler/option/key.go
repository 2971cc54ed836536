package option

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var key = &Option{
	name:    "key",
	used:    func(q *model.Queue) bool { return len(q.Key) > 0 },
	read:    readKey,
	needs:   need{[]string{"key_concurrency", "key_rate", "ordered", "fair"}, "nothing applies to the key; set fair, key_concurrency, key_rate or ordered too, or remove this"},
	text:    func(q *model.Queue) string { return storage.List(storage.Names(q.Key)) },
	columns: []storage.Column{{Name: storage.Key, Type: "bigint"}},
	store: func(t *storage.Table, q *model.Queue) {
		t.Column(storage.Key).Generated = storage.KeyHash(storage.Names(q.Key))
	},
	control: Control{Table: "qgen.keys"},
	grants: always(Grants{
		Producer: []Grant{controlNamespace, {"SELECT", "qgen.control, qgen.queues"}},
		Upgraded: []Grant{{Write, "qgen.keys"}},
	}),
	change: change{breaks: "running workers would limit messages by the old key, or by none", regrants: set, rows: forgetKeySettings},
	glue:   func(*model.Queue) []field { return []field{goValue("KeySettings", true)} },
	sql: Slots{
		"lease reads": `, m.q_key`,
		"leased":      `, m.q_key::bigint AS q_key`,
	},
}

var needsKey = need{[]string{"key"}, `it applies to each value of a key; name the columns, as in key = 'account_id'`}

// Rehashes reports whether messages may get other hashes than they had, or none.
func (c *Change) Rehashes() bool { return c.Changed("key") || c.Retypes }

// forgetKeySettings keeps what was set for single keys for as long as it means the same.
func forgetKeySettings(c *Change) {
	if !c.keeps("key") {
		return
	}
	if c.Changed("key") {
		c.Hazard("data loss", "the weights, limits and pauses that were set for the old keys are forgotten")
		c.Exec("DELETE FROM qgen.keys WHERE %s", c.Rows)
		return
	}
	for _, setting := range [][2]string{{"fair", "weight"}, {"key_concurrency", "concurrency"}} {
		if removed(c, setting[0]) {
			c.Exec("UPDATE qgen.keys SET %s = NULL WHERE %s", setting[1], c.Rows)
		}
	}
}

// hashable are the types whose text form is immutable, as a generated column needs.
var hashable = []model.Kind{model.Smallint, model.Integer, model.Bigint, model.Text, model.Varchar, model.Boolean, model.UUID}

func readKey(q *model.Queue, value string) error {
	names := identifiers(value, ',')
	if names == nil {
		return errors.New("expected the names of columns, such as 'account_id' or 'region, account_id'")
	}
	known := make([]string, len(q.Columns))
	for i, c := range q.Columns {
		known[i] = c.Name
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return fmt.Errorf("unknown column %q%s", name, diag.Expected(name, known))
		}
		c := q.Columns[i]
		if slices.Contains(q.Key, c) {
			return fmt.Errorf("%s is listed twice; remove one", sqltext.Name(name))
		}
		if err := CheckKeyColumn(c); err != nil {
			return err
		}
		q.Key = append(q.Key, c)
	}
	return nil
}

// CheckKeyColumn refuses a column that cannot be part of a key.
func CheckKeyColumn(c *model.Column) error {
	switch t, column := c.Type.Resolve(), sqltext.Name(c.Name); {
	case t.Enum != nil:
		return fmt.Errorf("%s is an enum, whose labels can be renamed, so it cannot be hashed; use text with a CHECK", column)
	case t.Kind != "" && (t.Array || !slices.Contains(hashable, t.Kind)): // an unknown type has its own error
		return fmt.Errorf("%s is %s, which has no immutable text form to hash; use an integer, text, varchar, boolean or uuid column", column, t.SQL())
	case c.Nullable():
		return fmt.Errorf("a message with NULL in %s would have no key; make the column NOT NULL", column)
	}
	return nil
}
