package storage

import (
	"fmt"

	"github.com/qgen-go/qgen/internal/store/shard"
)

// Sharding is how a table is spread.
type Sharding struct {
	Count int      `json:"count"`
	By    []string `json:"by,omitempty"`    // none if messages are spread at random
	Types []string `json:"types,omitempty"` // of the arguments of the function that gives their shard
}

// ShardFunction names the function that gives plain SQL the shard of a message.
func ShardFunction(queue string) string { return queue + "_" + shard.Column }

// Of is the SQL for the shard of a row of the table.
func (s *Sharding) Of() string { return shard.Of(s.Count, quoted(s.By)) }

// Body is that of the table's [ShardFunction].
func (s *Sharding) Body() string {
	arguments := make([]string, len(s.By))
	for i := range arguments {
		arguments[i] = fmt.Sprint("$", i+1)
	}
	return "SELECT " + shard.Of(s.Count, arguments)
}
