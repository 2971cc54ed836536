package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/notice"
)

const (
	// MostWeight is the largest weight of a key.
	MostWeight = 10_000
	// MostKeyConcurrency is the largest limit of a key.
	MostKeyConcurrency = 10_000
	// mostLimitedKeys is how many keys of a queue that parks can have their own limit or be paused. Each lease carries them.
	mostLimitedKeys = 1000
)

// KeyChange is what to change of a queue's key. What is nil or zero stays as it is.
type KeyChange struct {
	Weight      *int
	Paused      *bool
	Concurrency Setting[int]
	Rate        Setting[Pace]
}

// KeyColumns are those of its key, if it has one.
func (q *Queue) KeyColumns() []Column { return q.Among(q.Options["key"]) }

func (q *Queue) keyspace() keyspace {
	return keyspace{q.db, q.Namespace, q.Name, q.KeyColumns(), q.Among(q.Options["secret"])}
}

// Key finds a key by the text of its values.
func (q *Queue) Key(ctx context.Context, values []string) (*Key, error) {
	if !q.Has("key") {
		return nil, refuse("%s declares no key; add the key option to its declaration", q.Table())
	}
	return q.keyspace().key(ctx, values)
}

func (c KeyChange) check(q *Queue) error {
	lacks := func(option, what string) error {
		return refuse("%s does not declare %s, so its keys have no %s; add the option to its declaration", q.Table(), option, what)
	}
	switch {
	case !q.Has("key"):
		return refuse("%s declares no key; add the key option to its declaration", q.Table())
	case c.Weight != nil && !q.Has("fair"):
		return lacks("fair", "weights")
	case c.Concurrency.Set && !q.Has("key_concurrency"):
		return lacks("key_concurrency", "concurrency to change")
	case c.Rate.Set && !q.Has("key_rate"):
		return lacks("key_rate", "rate to change")
	case c.Weight != nil && (*c.Weight < 1 || *c.Weight > MostWeight):
		return refuse("a weight is from 1 to %d, and not %d; to start none of a key's messages, pause it", MostWeight, *c.Weight)
	case c.Concurrency.Set && (c.Concurrency.Value < 1 || c.Concurrency.Value > MostKeyConcurrency):
		return refuse("a key's concurrency is from 1 to %d, and not %d; to start none of its messages, pause it", MostKeyConcurrency, c.Concurrency.Value)
	}
	return nil
}

// ChangeKey stores all of a change or none of it.
func (q *Queue) ChangeKey(ctx context.Context, key *Key, c KeyChange) error {
	if err := c.check(q); err != nil {
		return err
	}
	return Recalling(ctx, q.db, func(db gen.DBTX) (bool, error) {
		var resumed bool
		changed, err := q.keyspace().change(ctx, db, key, func(s *KeySettings) {
			if c.Concurrency.apply(&s.Concurrency); c.Weight != nil {
				if s.Weight = *c.Weight; s.Weight == 1 {
					s.Weight = 0
				}
			}
			if c.Paused != nil {
				if resumed, s.PausedAt = s.PausedAt != nil && !*c.Paused, nil; *c.Paused {
					s.PausedAt = new(time.Time)
				}
			}
		})
		if err == nil && changed {
			err = q.announceKey(ctx, db, c)
		}
		rerated := false
		if err == nil && c.Rate.Changes() && q.Has("key_rate") {
			rerated, err = q.storeKeyRate(ctx, db, key, c.Rate.Value)
		}
		return rerated || resumed && !q.Staged(), err
	}, func(db gen.DBTX) error { return q.recall(ctx, db, fmt.Sprint("m.q_key = ", key.Hash)) })
}

func (q *Queue) announceKey(ctx context.Context, db gen.DBTX, c KeyChange) error {
	if q.Parks() && (c.Concurrency.Set || c.Paused != nil && *c.Paused) {
		n, err := gen.New(db).CountLimitedKeys(ctx, gen.CountLimitedKeysParams{Namespace: q.Namespace, Name: q.Name})
		if err != nil {
			return err
		} else if n > mostLimitedKeys {
			return refuse("%d keys of %s are paused or have their own concurrency, which is the most without fair; reset some, or declare fair = true", mostLimitedKeys, q.Table())
		}
	}
	return q.notify(ctx, db, notice.Keys, q.Name)
}

func (q *Queue) storeKeyRate(ctx context.Context, db gen.DBTX, key *Key, rate Pace) (changed bool, err error) {
	if err := gen.New(db).LockSlots(ctx, gen.LockSlotsParams{Namespace: q.Namespace, Name: q.Name}); err != nil {
		return false, err
	}
	rows, err := gen.New(db).SetKeyRate(ctx, gen.SetKeyRateParams{Namespace: q.Namespace, Name: q.Name, Key: key.Hash, PerSecond: rate.PerSecond()})
	return len(rows) > 0, err
}

// KeySettings gives what has been set for some keys, in their order.
func (q *Queue) KeySettings(ctx context.Context, keys ...Key) ([]KeySettings, error) {
	all, err := q.keyspace().of(ctx, q.db, keys...)
	if err != nil || !q.Has("key_rate") {
		return all, err
	}
	var p params
	rates, err := query[struct {
		Hash      int64
		PerSecond float64
	}](ctx, q.db, fmt.Sprintf(`SELECT json_build_object('hash', key, 'persecond', per_second)::text FROM qgen.key_rates
WHERE namespace = %s AND name = %s AND key = ANY (%s) AND per_second IS NOT NULL`, p.add(q.Namespace, "text"), p.add(q.Name, "text"), p.add(hashes(keys), "bigint[]")), p)
	for _, rate := range rates {
		for i := range all {
			if all[i].Hash == rate.Hash {
				all[i].Rate = Pace{1, 1 / rate.PerSecond} // the period that it was given for is not stored
			}
		}
	}
	return all, err
}

// PausedKeys counts those that are.
func (q *Queue) PausedKeys(ctx context.Context) (int64, error) {
	if !q.Has("key") {
		return 0, nil
	}
	if is, err := upgraded(ctx, q.db); !is {
		return 0, err
	}
	var p params
	counts, err := query[int64](ctx, q.db, fmt.Sprintf("SELECT count(*)::text FROM qgen.keys WHERE namespace = %s AND name = %s AND paused_at IS NOT NULL",
		p.add(q.Namespace, "text"), p.add(q.Name, "text")), p)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
