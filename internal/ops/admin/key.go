package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Key is one value of the key of a queue or a limit.
type Key struct {
	Hash int64 `json:"hash"`
	// Values has the text of each column, or nil for one that is secret.
	Values []*string `json:"values"`
}

// Pace is Count starts, or units of cost, in so many Seconds. The zero value is none.
type Pace struct {
	Count   int64   `json:"count"`
	Seconds float64 `json:"seconds"`
}

// PerSecond is zero for none.
func (p Pace) PerSecond() float64 {
	if p.Count == 0 {
		return 0
	}
	return float64(p.Count) / p.Seconds
}

// Period is the time that Count is for.
func (p Pace) Period() time.Duration { return seconds(p.Seconds) }

// KeySettings is what has been set for a key. Zero stands for what has not.
type KeySettings struct {
	Key
	Weight      int        `json:"weight"`
	Concurrency int        `json:"concurrency"`
	PausedAt    *time.Time `json:"paused_at"`
	Rate        Pace       `json:"rate"`
}

// Setting is a change to something that can be set in place of the usual. The zero value leaves that as it is.
type Setting[T comparable] struct {
	Value      T
	Set, Reset bool
}

// To sets a value.
func To[T comparable](value T) Setting[T] { return Setting[T]{Value: value, Set: true} }

// Unset goes back to the usual.
func Unset[T comparable]() Setting[T] { return Setting[T]{Reset: true} }

// Changes reports whether it does either.
func (s Setting[T]) Changes() bool { return s.Set || s.Reset }

func (s Setting[T]) apply(to *T) {
	if s.Changes() {
		*to = s.Value
	}
}

// keyspace is the rows of one queue or limit in qgen.keys.
type keyspace struct {
	db              txn.DB
	namespace, name string
	columns, secret []Column
}

// key hashes the text of a key's values, as the messages' are.
func (s keyspace) key(ctx context.Context, values []string) (*Key, error) {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = sqltext.Name(c.Name)
	}
	if len(names) == 0 {
		return nil, refuse("%s has no key", sqltext.Name(s.namespace, s.name))
	} else if len(values) != len(names) {
		return nil, refuse("the key of %s is (%s); give one value for each of those, and not %d", sqltext.Name(s.namespace, s.name), strings.Join(names, ", "), len(values))
	}
	var p params
	typed, shown := make([]string, len(values)), make([]string, len(values))
	for i, c := range s.columns {
		c.Hidden = false
		check := matcher{func(string) (Column, error) { return c, nil }}
		if err := check.check(ctx, reader{db: s.db}, Filter{Where: []Condition{{Column: c.Name, Op: Equal, Value: values[i]}}}); err != nil {
			return nil, err
		}
		typed[i] = p.add(values[i], c.Cast())
		shown[i] = s.shown(c, typed[i])
	}
	found, err := query[Key](ctx, s.db, fmt.Sprintf("SELECT json_build_object('hash', %s, 'values', ARRAY[%s]::text[])::text", sqltext.KeyHash(typed), strings.Join(shown, ", ")), p)
	if err != nil {
		return nil, err
	}
	return &found[0], nil
}

// shown is the SQL for the text of a key's value, unless that is secret.
func (s keyspace) shown(c Column, value string) string {
	if slices.ContainsFunc(s.secret, func(secret Column) bool { return secret.Name == c.Name }) {
		return "NULL"
	}
	return value + "::text"
}

// upgraded reports whether the database has the tables for keys and limits.
func upgraded(ctx context.Context, db gen.DBTX) (bool, error) {
	found, err := query[bool](ctx, db, "SELECT (to_regclass('qgen.keys') IS NOT NULL)::text", nil)
	return err == nil && found[0], err
}

// settings reads the rows k of which a condition is true, paused ones first.
func (s keyspace) settings(ctx context.Context, db gen.DBTX, where string, most int, p params) ([]KeySettings, error) {
	if is, err := upgraded(ctx, db); !is {
		return nil, err
	}
	found, err := query[KeySettings](ctx, db, fmt.Sprintf(`SELECT json_build_object('hash', k.key, 'values', k.label, 'weight', k.weight, 'concurrency', k.concurrency,
    'paused_at', k.paused_at, 'rate', json_build_object('count', k.rate_count, 'seconds', k.rate_seconds))::text
FROM qgen.keys AS k WHERE k.namespace = %s AND k.name = %s AND num_nonnulls(k.weight, k.concurrency, k.paused_at, k.rate_count) > 0 AND %s
ORDER BY k.paused_at IS NULL, k.revision DESC LIMIT %d`, p.add(s.namespace, "text"), p.add(s.name, "text"), where, most), p)
	for _, row := range found {
		for i := range min(len(row.Values), len(s.columns)) {
			if s.shown(s.columns[i], "") == "NULL" { // it may have become secret since
				row.Values[i] = nil
			}
		}
	}
	return found, err
}

// of gives the settings of some keys, in their order.
func (s keyspace) of(ctx context.Context, db gen.DBTX, keys ...Key) ([]KeySettings, error) {
	var p params
	found, err := s.settings(ctx, db, "k.key = ANY ("+p.add(hashes(keys), "bigint[]")+")", len(keys), p)
	all := make([]KeySettings, len(keys))
	for i, key := range keys {
		if at := slices.IndexFunc(found, func(f KeySettings) bool { return f.Hash == key.Hash }); at >= 0 {
			all[i] = found[at]
		}
		if all[i].Hash = key.Hash; key.Values != nil {
			all[i].Values = key.Values
		}
	}
	return all, err
}

func hashes(keys []Key) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = strconv.FormatInt(key.Hash, 10)
	}
	return "{" + strings.Join(texts, ",") + "}"
}

// change edits a key's settings, in a transaction. It reports whether that made a difference.
func (s keyspace) change(ctx context.Context, db gen.DBTX, key *Key, edit func(*KeySettings)) (changed bool, err error) {
	if err := gen.New(db).LockKeys(ctx, gen.LockKeysParams{Namespace: s.namespace, Name: s.name}); err != nil {
		return false, err
	}
	stored, err := s.of(ctx, db, *key)
	if err != nil {
		return false, err
	}
	row := func(k KeySettings) gen.StoreKeyParams {
		return gen.StoreKeyParams{Weight: int32(k.Weight), Concurrency: int32(k.Concurrency), Paused: k.PausedAt != nil, RateCount: k.Rate.Count, RateSeconds: k.Rate.Seconds}
	}
	before := row(stored[0])
	edit(&stored[0])
	after := row(stored[0])
	if after == before {
		return false, nil
	}
	if after != (gen.StoreKeyParams{}) {
		label, _ := json.Marshal(stored[0].Values) // text always encodes
		after.Label = string(label)
	}
	after.Namespace, after.Name, after.Key = s.namespace, s.name, key.Hash
	return true, gen.New(db).StoreKey(ctx, after)
}
