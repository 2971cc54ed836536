package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/cronspec"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// The options whose value names another declaration, which the checker looks up.
const (
	Result   = "result"
	OnFinish = "on_finish"
)

// flow are the options that decide which message runs next, and what follows it.
var flow = []definition{
	{name: "key", set: setKey},
	{name: "key_concurrency", set: func(q *model.Queue, value string) (err error) {
		q.Options.KeyConcurrency, err = positive(value, 10_000)
		return err
	}},
	{name: "key_rate", set: func(q *model.Queue, value string) (err error) {
		q.Options.KeyRate, err = rate(value)
		return err
	}},
	{name: "ordered", set: func(q *model.Queue, value string) (err error) {
		q.Options.Ordered, err = boolean(value)
		return err
	}},
	{name: "on_dead", set: func(q *model.Queue, value string) (err error) {
		q.Options.ContinueOnDead, err = latter(value, "block", "continue")
		return err
	}},
	{name: "priorities", set: func(q *model.Queue, value string) (err error) {
		q.Options.Priorities, err = positive(value, 16)
		return err
	}},
	{name: "on_duplicate", set: func(q *model.Queue, value string) (err error) {
		q.Options.Replace, err = latter(value, "skip", "replace")
		return err
	}, check: func(q *model.Queue) error {
		if i := slices.IndexFunc(q.Unique, (*model.Column).Nullable); i >= 0 && q.Options.Replace {
			return fmt.Errorf("a message with NULL in %s would have no twin to replace; make the column NOT NULL", sqltext.Name(q.Unique[i].Name))
		}
		return nil
	}},
	{name: "unique_while", set: func(q *model.Queue, value string) (err error) {
		q.Options.UniqueRetained, err = latter(value, "live", "retained")
		return err
	}},
	{name: "cron", set: setCron, check: func(q *model.Queue) error {
		for _, c := range q.Columns {
			if q.Options.Cron != model.NamedSchedules && !c.Nullable() && c.Fallback() == "" {
				return fmt.Errorf("a declared schedule has no value for %s; give it a DEFAULT, let it be NULL, or write cron = 'named' and add schedules at run time", sqltext.Name(c.Name))
			}
		}
		return nil
	}},
	{name: "time_zone", set: func(q *model.Queue, value string) error {
		if q.Options.TimeZone = strings.TrimSpace(value); q.Options.TimeZone == "" {
			return errors.New("expected a time zone, such as 'Europe/Paris'")
		}
		_, err := cronspec.Parse("@daily", q.Options.TimeZone)
		return err
	}},
	{name: Result, set: reference("a composite type, such as 'queue.receipt'")},
	{name: OnFinish, set: reference("another queue, such as 'send_receipt'")},
	{name: "groups", set: func(q *model.Queue, value string) (err error) {
		q.Options.Groups, err = boolean(value)
		return err
	}},
	{name: "trace", set: func(q *model.Queue, value string) (err error) {
		q.Options.Trace, err = boolean(value)
		return err
	}},
}

func setCron(q *model.Queue, value string) error {
	if q.Options.Cron = strings.Join(strings.Fields(value), " "); strings.EqualFold(q.Options.Cron, model.NamedSchedules) {
		q.Options.Cron = model.NamedSchedules
		return nil
	}
	_, err := cronspec.Parse(q.Options.Cron, "")
	return err
}

func reference(what string) func(*model.Queue, string) error {
	return func(_ *model.Queue, value string) error {
		if Reference(value) == nil {
			return errors.New("expected the name of " + what)
		}
		return nil
	}
}

// hashable are the types whose text form is immutable, as a generated column needs.
var hashable = []model.Kind{model.Smallint, model.Integer, model.Bigint, model.Text, model.Varchar, model.Boolean, model.UUID}

func setKey(q *model.Queue, value string) error {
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
