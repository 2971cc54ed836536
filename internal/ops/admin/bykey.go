package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// ByKey is a value of a queue's unique key.
type ByKey struct {
	Queue  *Queue
	Values Values
}

// holder is a message that the unique index has for a key.
type holder struct {
	standing
	Key []string `json:"key"` // as it is stored
}

// Lookup returns the message that holds the key or, with unique_per, the newest that has it.
func (k ByKey) Lookup(ctx context.Context, v View) (Message, error) {
	found, err := k.holders(ctx, "1")
	if err != nil {
		return Message{}, err
	}
	if len(found) == 0 {
		return Message{}, k.unheld(ErrNoMessage)
	}
	return k.Queue.Get(ctx, found[0].ID, v)
}

// Cancel cancels the key's waiting message. With unique_per there can be several. If none
// waits, it says what became of the newest, and leaves the caller's transaction as it was.
func (k ByKey) Cancel(ctx context.Context) (tally Tally, err error) {
	if !k.Queue.db.InTransaction() {
		return k.cancel(ctx)
	}
	// A row that is leased just as it is being locked stays locked, until this savepoint is rolled back.
	err = k.Queue.db.Atomically(ctx, func(gen.DBTX) (err error) {
		tally, err = k.cancel(ctx)
		return err
	})
	return tally, err
}

func (k ByKey) cancel(ctx context.Context) (Tally, error) {
	waiting := []State{Ready, Delayed, Blocked}
	// A message can be leased, and wait again, between two statements.
	const tries = 5
	for range tries {
		found, err := k.holders(ctx, "ALL")
		if err != nil {
			return Tally{}, err
		}
		if len(found) == 0 {
			return Tally{}, k.unheld(ErrEnded, ErrNoMessage)
		}
		f := Filter{States: waiting}
		for _, h := range found {
			if slices.Contains(waiting, h.State) {
				f.IDs = append(f.IDs, h.ID)
			}
		}
		if len(f.IDs) == 0 {
			return Tally{}, found[max(0, slices.IndexFunc(found, func(h holder) bool { return h.State == Running }))].refusal()
		}
		for i, c := range newUniqueKey(k.Queue).columns {
			f.Where = append(f.Where, Condition{Column: c.Name, Op: Equal, Value: found[0].Key[i]})
		}
		tally, err := k.Queue.Act(ctx, &Selection{action: Cancel, filter: f}, nil)
		if err != nil || tally.Changed > 0 {
			return tally, err
		}
		if err := tally.Err(); err != nil {
			return tally, err
		}
	}
	return Tally{}, refuse("the key's message kept changing, and was left as it is; try again")
}

// holders lists the key's messages, newest first.
func (k ByKey) holders(ctx context.Context, limit string) ([]holder, error) {
	q, u := k.Queue, newUniqueKey(k.Queue)
	var p params
	conditions, texts := []string{u.indexed}, []string(nil)
	for _, c := range u.columns {
		text := k.Values[c.Name]
		if text == nil {
			return nil, refuse("the key has no value for column %q; give one that is not nil or, if the unique key has changed, deploy newer code", c.Name)
		}
		c.Default = ""
		stored, given := c.comparable(c.input(p.add(*text, "text")))
		conditions, texts = append(conditions, stored+" = "+given), append(texts, "m."+sqltext.Name(c.Name)+"::text")
	}
	if len(texts) == 0 || len(texts) != len(k.Values) {
		return nil, refuse("the unique key of %s is (%s), which does not fit this code; run `qgen migrate`, or deploy newer code", q.Table(), cmp.Or(q.Options["unique"], "none"))
	}
	return read[holder](ctx, newReader(q), 0, fmt.Sprintf("SELECT json_build_object(%s, 'key', ARRAY[%s])::text FROM %s AS m WHERE %s ORDER BY m.q_id + 0 DESC LIMIT %s",
		standingOf(q), strings.Join(texts, ", "), q.Table(), and(conditions...), limit), p)
}

func (k ByKey) unheld(causes ...error) error {
	ended := "it has ended"
	if newUniqueKey(k.Queue).retained {
		ended += " and been deleted"
	}
	return &explainedError{fmt.Sprintf("no message holds that (%s): %s, or none was enqueued", k.Queue.Options["unique"], ended), causes}
}

// comparable returns the SQL for the column of the row m, and for a value, in the types in which its index compares them.
func (c Column) comparable(value string) (stored, given string) {
	stored = "m." + sqltext.Name(c.Name)
	switch {
	case c.Base == "char" && !c.Array:
		value += "::bpchar"
	case c.Labels != nil || c.Array:
		stored += "::" + c.Cast()
	}
	return stored, value
}
