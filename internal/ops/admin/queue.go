// Package admin reads and mends queues, knowing only what the database says of
// them. The typed client, the command line and the dashboard all go through it.
package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/format"
	"github.com/qgen-go/qgen/internal/store/notice"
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
	// Options holds those that are not at their defaults. "key" and "unique" are SQL lists of columns.
	Options map[string]string `json:"options"`
	Columns []Column          `json:"columns"` // in the table's order
	Result  []Column          `json:"result"`  // named q_result_FIELD
	Fills   []Fill            `json:"fills"`

	db txn.DB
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

// Queues lists the queues of every namespace.
func Queues(ctx context.Context, db txn.DB) ([]*Queue, error) { return describe(ctx, db, "", "") }

// Open looks up one queue.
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
		d.db, queues[i] = db, &d.Queue
	}
	return queues, err
}

// Table is the queue's name in SQL.
func (q *Queue) Table() string { return sqltext.Name(q.Namespace, q.Name) }

// Has reports whether an option is declared with other than its default.
func (q *Queue) Has(option string) bool { return q.Options[option] != "" }

// Parks reports whether messages wait for room in their key.
func (q *Queue) Parks() bool { return q.Has("ordered") || q.Has("key_concurrency") }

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

// SetPaused stops workers from starting the queue's messages, or lets them
// again. Running handlers go on. It reports whether that was a change.
func (q *Queue) SetPaused(ctx context.Context, paused bool) (changed bool, err error) {
	err = q.db.Atomically(ctx, func(db gen.DBTX) error {
		rows, err := gen.New(db).SetPaused(ctx, gen.SetPausedParams{Namespace: q.Namespace, Name: q.Name, Paused: paused})
		if changed = len(rows) > 0; err != nil || !changed {
			return err
		}
		return q.notify(ctx, db, notice.Steer, q.Name)
	})
	return changed && err == nil, err
}

// SetRate stores a rate in place of the declared one, or with zero goes back to that.
func (q *Queue) SetRate(ctx context.Context, perSecond float64) error {
	if !q.Has("rate") {
		return refuse("%s declares no rate, so its workers keep to none; add the rate option to its declaration, or pause it", q.Table())
	}
	return gen.New(q.db).SetRate(ctx, gen.SetRateParams{Namespace: q.Namespace, Name: q.Name, PerSecond: perSecond})
}

// Wake tells workers of new messages, once the transaction of db commits.
func (q *Queue) Wake(ctx context.Context, db gen.DBTX) error {
	return q.notify(ctx, db, notice.Work, q.Name)
}

func (q *Queue) notify(ctx context.Context, db gen.DBTX, kind notice.Kind, queue string) error {
	return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(q.Namespace), Name: notice.Payload(kind, queue)})
}

// decode reads rows of JSON.
func decode[T any](rows []string, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row), &values[i]); err != nil {
			return nil, fmt.Errorf("read what the database returned: %w", err)
		}
	}
	return values, nil
}
