package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// ErrNoLimit is wrapped with the name that was asked for.
var ErrNoLimit = errors.New("there is no such limit")

// Use is one of a queue's limits.
type Use struct {
	Limit string `json:"limit"`
	Cost  string `json:"cost"` // a column, or empty
}

// Terms are what a limit allows. Zero stands for no limit or, where they were set at run time, for the usual.
type Terms struct {
	Rate        Pace `json:"rate"`
	Concurrency int  `json:"concurrency"`
}

// Over gives these terms where they are set, and otherwise the usual ones.
func (t Terms) Over(usual Terms) Terms {
	if t.Rate.Count > 0 {
		usual.Rate = t.Rate
	}
	if t.Concurrency > 0 {
		usual.Concurrency = t.Concurrency
	}
	return usual
}

// Terms are those that have been set for a limit's key.
func (s KeySettings) Terms() Terms { return Terms{s.Rate, s.Concurrency} }

// SharedLimit is a limit that queues share, as it was when it was looked up.
type SharedLimit struct {
	Namespace        string
	Name             string
	Columns          []Column // its key
	Declared, Stored Terms
	Queues           []string // that use it

	db txn.DB
}

// Limits lists those of every namespace.
func Limits(ctx context.Context, db txn.DB) ([]*SharedLimit, error) {
	return limits(ctx, db, "true", nil)
}

// OpenLimit looks up one.
func OpenLimit(ctx context.Context, db txn.DB, namespace, name string) (*SharedLimit, error) {
	var p params
	found, err := limits(ctx, db, "l.namespace = "+p.add(namespace, "text")+" AND l.name = "+p.add(name, "text"), p)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fmt.Errorf("%s: %w; run `qgen migrate` if it is new", sqltext.Name(namespace, name), ErrNoLimit)
	}
	return found[0], nil
}

func limits(ctx context.Context, db txn.DB, where string, p params) ([]*SharedLimit, error) {
	if is, err := upgraded(ctx, db); !is {
		return nil, err
	}
	found, err := query[*SharedLimit](ctx, db, `SELECT json_build_object('namespace', l.namespace, 'name', l.name, 'columns', l.columns,
    'declared', json_build_object('rate', json_build_object('count', l.declared_count, 'seconds', l.declared_seconds), 'concurrency', l.declared_concurrency),
    'stored', json_build_object('rate', json_build_object('count', l.rate_count, 'seconds', l.rate_seconds), 'concurrency', l.concurrency),
    'queues', ARRAY(SELECT q.name FROM qgen.queues AS q
        WHERE q.namespace = l.namespace AND q.declaration -> 'limits' @> jsonb_build_array(jsonb_build_object('limit', l.name)) ORDER BY q.name))::text
FROM qgen.limits AS l WHERE `+where+` ORDER BY l.namespace, l.name`, p)
	for _, l := range found {
		l.db = db
	}
	return found, err
}

// Terms are those in force for a key that has none of its own.
func (l *SharedLimit) Terms() Terms { return l.Stored.Over(l.Declared) }

func (l *SharedLimit) keyspace() keyspace {
	return keyspace{db: l.db, namespace: l.Namespace, name: l.Name, columns: l.Columns}
}

// Key finds a key by the text of its values.
func (l *SharedLimit) Key(ctx context.Context, values []string) (*Key, error) {
	return l.keyspace().key(ctx, values)
}

// KeySettings gives what has been set for some keys, in their order.
func (l *SharedLimit) KeySettings(ctx context.Context, keys ...Key) ([]KeySettings, error) {
	return l.keyspace().of(ctx, l.db, keys...)
}

// SetKeys lists up to so many keys that have terms of their own, the latest first.
func (l *SharedLimit) SetKeys(ctx context.Context, most int) ([]KeySettings, error) {
	return l.keyspace().settings(ctx, l.db, "true", most, nil)
}

// hashOf is the SQL for the limit's key of the message m.
func (l *SharedLimit) hashOf() string {
	values := make([]string, len(l.Columns))
	for i, c := range l.Columns {
		values[i] = "m." + sqltext.Name(c.Name)
	}
	return sqltext.KeyHash(values)
}

// LimitChange is what to change of a limit, or of one of its keys.
type LimitChange struct {
	Rate        Setting[Pace]
	Concurrency Setting[int]
}

// Change stores all of a change or none of it, for one key or, if that is nil, for all that have none of their own.
func (l *SharedLimit) Change(ctx context.Context, key *Key, c LimitChange) error {
	name := sqltext.Name(l.Namespace, l.Name)
	switch most := GlobalConcurrency.Most(); {
	case c.Rate.Set && l.Declared.Rate.Count == 0:
		return refuse("%s declares no rate; add the option to its declaration", name)
	case c.Concurrency.Set && l.Declared.Concurrency == 0:
		return refuse("%s declares no global_concurrency; add the option to its declaration", name)
	case c.Concurrency.Set && (c.Concurrency.Value < 1 || c.Concurrency.Value > most):
		return refuse("a limit's concurrency is from 1 to %d, and not %d; to start no messages, pause its queues", most, c.Concurrency.Value)
	}
	var queues []*Queue // whose backlogs the limit may have put off
	for i := 0; len(l.Columns) > 0 && i < len(l.Queues); i++ {
		q, err := Open(ctx, l.db, l.Namespace, l.Queues[i])
		if err != nil {
			return err
		}
		queues = append(queues, q)
	}
	which := "true"
	if key != nil {
		which = fmt.Sprint(l.hashOf(), " = ", key.Hash)
	}
	return Recalling(ctx, l.db, func(db gen.DBTX) (bool, error) { return l.store(ctx, db, key, c) }, func(db gen.DBTX) (err error) {
		for i := 0; err == nil && i < len(queues); i++ {
			err = queues[i].recall(ctx, db, which)
		}
		return err
	})
}

func (l *SharedLimit) store(ctx context.Context, db gen.DBTX, key *Key, c LimitChange) (changed bool, err error) {
	if key != nil {
		return l.keyspace().change(ctx, db, key, func(s *KeySettings) {
			c.Rate.apply(&s.Rate)
			c.Concurrency.apply(&s.Concurrency)
		})
	}
	before := l.Stored
	if c.Rate.apply(&l.Stored.Rate); c.Rate.Changes() {
		err = gen.New(db).SetLimitRate(ctx, gen.SetLimitRateParams{Namespace: l.Namespace, Name: l.Name, RateCount: c.Rate.Value.Count, RateSeconds: c.Rate.Value.Seconds})
	}
	if c.Concurrency.apply(&l.Stored.Concurrency); err == nil && c.Concurrency.Changes() {
		err = gen.New(db).SetLimitConcurrency(ctx, gen.SetLimitConcurrencyParams{Namespace: l.Namespace, Name: l.Name, Handlers: int32(c.Concurrency.Value)})
	}
	return l.Stored != before, err
}

// Limits lists those that the queue uses.
func (q *Queue) Limits(ctx context.Context) ([]*SharedLimit, error) {
	if len(q.Uses) == 0 {
		return nil, nil
	}
	var p params
	found, err := limits(ctx, q.db, "l.namespace = "+p.add(q.Namespace, "text"), p)
	return slices.DeleteFunc(found, func(l *SharedLimit) bool { return !slices.Contains(l.Queues, q.Name) }), err
}
