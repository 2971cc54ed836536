// Package shard decides the values of q_shard, by which Citus places a queue's
// messages. Stored messages depend on all of this, so none of it can change.
package shard

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Column holds a message's shard.
const Column = "q_shard"

// Values returns a value for each of n shards. Citus gives each of its shards an
// equal range of hashes, and 0 to n-1 would leave about a third of those empty.
// So these are, for each range in turn, the least positive number that hashes into it.
func Values(n int) []int32 {
	values := make([]int32, n)
	for v, missing := int32(1), n; missing > 0; v++ {
		if i := min((int64(Hash(v))-math.MinInt32)/(1<<32/int64(n)), int64(n-1)); values[i] == 0 {
			values[i], missing = v, missing-1
		}
	}
	return values
}

// Hash is PostgreSQL's hashint4, the last round of Bob Jenkins's lookup3.
func Hash(v int32) int32 {
	const seed uint32 = 0x9e3779b9 + 4 + 3923095
	state := [3]uint32{seed + uint32(v), seed, seed}
	for round, turn := range []int{14, 11, 25, 16, 4, 14, 24} {
		from, to := state[(round+1)%3], &state[(round+2)%3]
		*to = (*to ^ from) - bits.RotateLeft32(from, turn)
	}
	return int32(state[2])
}

// Array is the SQL for the values of n shards.
func Array(n int) string {
	return "'{" + strings.ReplaceAll(strings.Trim(fmt.Sprint(Values(n)), "[]"), " ", ",") + "}'::integer[]"
}

// Of is the SQL for a message's shard, given that for the columns that decide it. With none it is random.
func Of(n int, by []string) string {
	if len(by) == 0 {
		// Citus takes a default that is only a subscript for an assignment to an element, and refuses it.
		return fmt.Sprintf("0 + (%s)[1 + floor(random() * %d)::integer]", Array(n), n)
	}
	return fmt.Sprintf("(%s)[1 + ((%s & 2147483647) %% %d)::integer]", Array(n), sqltext.KeyHash(by), n)
}
