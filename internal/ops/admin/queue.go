// Package admin reads and mends queues, knowing only what the database says of
// them. The typed client, the command line and the dashboard all go through it.
//
// A [Queue] is a description. Each request, in requests.go, builds from it the part that does
// the work: a lister, a counter, a changer or an inserter. A searcher finds the messages for them.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/format"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// The errors that callers tell apart. Each is wrapped with its details.
var (
	ErrNoQueue   = errors.New("there is no such queue")
	ErrNoMessage = errors.New("there is no such message")
	ErrRefused   = errors.New("the request is refused") // by each [RefusalError]
)

// RefusalError is a request that is wrong in itself, or for the state of its message.
type RefusalError struct{ Reason string }

func (e *RefusalError) Error() string { return e.Reason }

func (e *RefusalError) Unwrap() error { return ErrRefused }

func refuse(text string, args ...any) error { return &RefusalError{fmt.Sprintf(text, args...)} }

// Queue is a queue as it was declared and paused when it was looked up.
type Queue struct {
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Version   int        `json:"version"`
	PausedAt  *time.Time `json:"paused_at"`
	// Options holds those that are not at their defaults. "key", "unique" and "secret" are SQL lists of columns.
	Options map[string]string `json:"options"`
	Columns []Column          `json:"columns"` // in the table's order
	Result  []Column          `json:"result"`  // named q_result_FIELD
	Fills   []Fill            `json:"fills"`
	Uses    []Use             `json:"limits"`
	Steps   []Step            `json:"steps"`

	db     txn.DB
	stored []string // the names of all of its table's columns
}

// Column is a column of a message or of its result.
type Column struct {
	Name      string   `json:"name"`
	Type      string   `json:"type"` // SQL, as declared
	Base      string   `json:"base"` // SQL, without domains, lengths or brackets
	Modifiers []int    `json:"modifiers"`
	Array     bool     `json:"array"`
	Labels    []string `json:"labels"` // of an enum
	Nullable  bool     `json:"nullable"`
	Default   string   `json:"default"` // SQL, or empty
	Hidden    bool     `json:"-"`       // it is secret, and [Conceal] has been called
}

// Fill says where a column of the on_finish message gets its value.
type Fill struct {
	Column string `json:"column"`
	From   string `json:"from"`   // message, id, state or error
	Source string `json:"source"` // the message's column
}

// Cast is the SQL type to read the column's text as. It has no length, which a cast would cut text to.
func (c Column) Cast() string {
	base := c.Base
	if base == "varchar" || base == "char" {
		base = "text"
	}
	if c.Array {
		base += "[]"
	}
	return base
}

// Size is what the text of a value counts towards [MaxMessageBytes].
func (c Column) Size(text string) int {
	return sqltext.Type{Base: c.Base, Modifiers: c.Modifiers, Array: c.Array}.Size(text)
}

// Queues lists the queues of every namespace, as [Conceal] leaves them.
func Queues(ctx context.Context, db txn.DB) ([]*Queue, error) {
	queues, err := describe(ctx, db, "", "")
	for _, q := range queues {
		Conceal(q)
	}
	return queues, err
}

// Open looks up one queue for the application's own client, from which nothing is hidden.
func Open(ctx context.Context, db txn.DB, namespace, name string) (*Queue, error) {
	queues, err := describe(ctx, db, namespace, name)
	if err != nil {
		return nil, err
	}
	if len(queues) == 0 || name == "" {
		return nil, fmt.Errorf("%s: %w; run `qgen migrate` if it is new", sqltext.Name(namespace, name), ErrNoQueue)
	}
	return queues[0], nil
}

func describe(ctx context.Context, db txn.DB, namespace, name string) ([]*Queue, error) {
	stored, err := gen.New(db).Format(ctx)
	if sqlstate.Code(err) == sqlstate.UndefinedTable {
		return nil, nil
	} else if err = cmp.Or(err, format.Check(stored)); err != nil {
		return nil, err
	}
	rows, err := gen.New(db).DescribeQueues(ctx, gen.DescribeQueuesParams{Namespace: namespace, Name: name})
	described, err := decode[struct {
		Queue
		Order []string `json:"order"`
	}](rows, err)
	queues := make([]*Queue, len(described))
	for i := range described {
		d := &described[i]
		for _, columns := range [][]Column{d.Columns, d.Result} {
			slices.SortStableFunc(columns, func(a, b Column) int {
				return cmp.Compare(slices.Index(d.Order, a.Name), slices.Index(d.Order, b.Name))
			})
		}
		d.db, d.stored, queues[i] = db, d.Order, &d.Queue
	}
	return queues, err
}

// Table is the queue's name in SQL.
func (q *Queue) Table() string { return sqltext.Name(q.Namespace, q.Name) }

// Has reports whether an option is declared with other than its default.
func (q *Queue) Has(option string) bool { return q.Options[option] != "" }

// Draws reports whether its keys take turns.
func (q *Queue) Draws() bool { return q.Has("fair") || q.Has("priorities") && q.Has("key_concurrency") }

// LimitsKeys reports whether messages wait for room in their key.
func (q *Queue) LimitsKeys() bool { return q.Has("ordered") || q.Has("key_concurrency") }

// Parks reports whether those that wait for that are parked, and so show as blocked.
func (q *Queue) Parks() bool { return q.LimitsKeys() && !q.Draws() }

// Staged reports whether its table has q_stage.
func (q *Queue) Staged() bool { return q.LimitsKeys() || q.Draws() }

// defers reports whether workers put off the backlogs of its keys.
func (q *Queue) defers() bool { return slices.Contains(q.stored, "q_deferred") }

// Blocks reports whether a dead or unknown message keeps the others of its key waiting.
func (q *Queue) Blocks() bool { return q.Has("ordered") && !q.Has("on_dead") }

func (q *Queue) column(name string) (Column, error) {
	var names []string
	for _, c := range slices.Concat(q.Columns, q.Result) {
		if c.Name == name {
			return c, nil
		}
		names = append(names, sqltext.Name(c.Name))
	}
	return Column{}, refuse("%s has no column %q; its columns are: %s", q.Table(), name, strings.Join(names, ", "))
}

// Part is a queue's table or one shard of it. Citus sends a statement that keeps
// to one shard whole to its node, and can run few others.
type Part struct {
	From  string // SQL for its rows, to be given an alias
	Shown string // the same without the hidden columns
	pin   string // the condition for a row m that is in it
}

// Shards returns the values of q_shard, or none if the queue has no shards.
func (q *Queue) Shards() []int32 {
	if !q.Has("shards") {
		return nil
	}
	n, _ := strconv.Atoi(q.Options["shards"])
	return shard.Values(n)
}

// Parts returns the whole table or, if it has shards, each of those.
func (q *Queue) Parts() (parts []Part) {
	rows := func(columns, pin string) string {
		if columns == "m.*" && pin == "true" {
			return q.Table()
		}
		return "(SELECT " + columns + " FROM " + q.Table() + " AS m WHERE " + pin + ")"
	}
	part := func(pin string) Part { return Part{rows("m.*", pin), rows(readable(q), pin), pin} }
	if !q.Has("shards") {
		return []Part{part("true")}
	}
	for _, value := range q.Shards() {
		parts = append(parts, part(fmt.Sprint("m.q_shard = ", value)))
	}
	return parts
}
