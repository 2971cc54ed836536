package option

import (
	"errors"
	"slices"

	"github.com/qgen-go/qgen/internal/store/model"
)

var shards = definition{name: "shards", set: func(q *model.Queue, value string) (err error) {
	q.Options.Shards, err = positive(value, 256)
	return err
}, check: chooseShardColumns}

// chooseShardColumns takes those that are equal both in the messages of a key and in twins.
func chooseShardColumns(q *model.Queue) error {
	if q.Options.Shards == 1 || len(q.Key)+len(q.Unique) == 0 {
		return nil
	}
	among := q.Key
	if len(among) == 0 {
		among = q.Unique
	}
	q.ShardBy = slices.DeleteFunc(slices.Clone(among), func(c *model.Column) bool {
		t := c.Type.Resolve()
		return len(q.Unique) > 0 && !slices.Contains(q.Unique, c) || c.Nullable() || t.Array || !slices.Contains(hashable, t.Kind)
	})
	switch {
	case len(q.ShardBy) > 0:
		return nil
	case len(q.Key) > 0:
		return errors.New("a key's messages must share a shard, and so must twins; add a column of the key to UNIQUE")
	}
	return errors.New("twins must share a shard, so UNIQUE needs a NOT NULL integer, text, varchar, boolean or uuid column to hash; add one")
}
