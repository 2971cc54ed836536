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
	read:    readKey,
	needs:   need{[]string{"key_concurrency", "key_rate", "ordered"}, "nothing applies to the key; set key_concurrency, key_rate or ordered too, or remove this"},
	text:    func(q *model.Queue) string { return storage.List(storage.Names(q.Key)) },
	columns: []storage.Column{{Name: storage.Key, Type: "bigint"}},
	store: func(t *storage.Table, q *model.Queue) {
		t.Column(storage.Key).Generated = storage.KeyHash(storage.Names(q.Key))
	},
	change: change{breaks: "running workers would limit messages by the old key, or by none", regrants: set},
	sql: Slots{
		"lease reads": `, m.q_key`,
		"leased":      `, m.q_key::bigint AS q_key`,
	},
}

var needsKey = need{[]string{"key"}, `it applies to each value of a key; name the columns, as in key = 'account_id'`}

// Rehashes reports whether messages may get other hashes than they had, or none.
func (c *Change) Rehashes() bool { return c.Changed("key") || c.Retypes }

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
		switch t, column := c.Type.Resolve(), sqltext.Name(name); {
		case slices.Contains(q.Key, c):
			return fmt.Errorf("%s is listed twice; remove one", column)
		case t.Enum != nil:
			return fmt.Errorf("%s is an enum, whose labels can be renamed, so it cannot be hashed; use text with a CHECK", column)
		case t.Kind != "" && (t.Array || !slices.Contains(hashable, t.Kind)): // an unknown type has its own error
			return fmt.Errorf("%s is %s, which has no immutable text form to hash; use an integer, text, varchar, boolean or uuid column", column, t.SQL())
		case c.Nullable():
			return fmt.Errorf("a message with NULL in %s would have no key; make the column NOT NULL", column)
		}
		q.Key = append(q.Key, c)
	}
	return nil
}
