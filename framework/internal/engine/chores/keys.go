package chores

import (
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// repairKeys is how many keys with parked messages are looked at in a second.
const repairKeys = 1000

// KeyStore is the statements for the keys of one shard.
type KeyStore struct {
	// Gate has admissions take turns.
	Gate    []trip.Step
	Promote statement.Func[statement.Promote, int64]
	Parked  statement.Func[statement.Page, []int64]
}

// Keys is the options ordered and key_concurrency, for one shard.
//
// The lease admits or parks, and promotion admits a key's next parked message.
// Both run under the queue's gate, and so see each other's work. Promotion does
// no harm if the key has no room, so it is enough that some worker runs it for a
// key after a message of that key has finished.
type Keys struct {
	// Limits gives the KeyLimits of a promotion.
	Limits func() string

	store  KeyStore
	perKey int
	urge   func() // has the next receive come at once
	rest   time.Duration

	freed []int64            // keys that may have room, for the next trip to take along
	apart sieve.Sieve[int64] // those that go in trips of their own

	promote, repair *loop.Task
	repairFrom      int64
}

// NewKeys returns the chore. It rests so long after it has found no parked message.
func NewKeys(route *loop.Route, held *ledger.Ledger, store KeyStore, perKey int, urge func(), rest time.Duration) *Keys {
	k := &Keys{
		Limits: func() string { return "{}" }, store: store, perKey: perKey, urge: urge, rest: rest, repairFrom: math.MinInt64,
		promote: route.Task(loop.Purpose{Name: "promote"}), repair: route.Task(loop.Purpose{Name: "repair"}),
	}
	held.OnSettle(func(m *ledger.Message) {
		if m.Row.Shard == route.Number && m.Ends() {
			urge() // its key's next message waits for this
		}
	})
	held.OnLeave(func(m *ledger.Message, fate ledger.Fate) {
		if fate == ledger.StoredApart && m.Row.Shard == route.Number && m.Ends() {
			k.freed = append(k.freed, m.Row.Key)
			urge()
		}
	})
	return k
}

// Wake says that a key may have more room than it had.
func (k *Keys) Wake(key int64) { k.apart.Add(key) }

// After admits the messages that some outcomes make room for. If a lease is to follow, it takes the gate even when there are none.
func (k *Keys) After(written []*ledger.Message, leasing bool) (cargo loop.Cargo) {
	freed := k.freed
	keys := slices.Clone(freed)
	for _, m := range written {
		if m.Ends() {
			keys = append(keys, m.Row.Key)
		}
	}
	if k.freed = nil; len(keys) == 0 {
		if leasing {
			cargo.Steps = k.store.Gate
		}
		return cargo
	}
	var promoted int64
	return loop.Cargo{Steps: k.steps(keys, &promoted), Then: func(err error) {
		if err != nil {
			k.apart.Add(freed...)
		} else if promoted > 0 && !leasing {
			k.urge()
		}
	}}
}

func (k *Keys) steps(keys []int64, promoted *int64) []trip.Step {
	return append(slices.Clone(k.store.Gate), trip.Call(k.store.Promote, statement.Promote{Keys: keys, PerKey: int32(k.perKey), KeyLimits: k.Limits()}, promoted))
}

// Turn promotes the keys that no other trip takes along.
func (k *Keys) Turn() {
	if k.apart.Len() > 0 && k.promote.Ready() {
		keys, promoted := k.apart.Next(), new(int64)
		k.promote.Send(k.steps(keys, promoted), func(_ trip.Report, err error) {
			if err == nil {
				if *promoted > 0 {
					k.urge()
				}
			} else if k.apart.Failed(keys, err) == sieve.Halved { // otherwise the next repair finds them again
				k.promote.After(0)
			}
		})
	}
	if k.apart.Len() == 0 && !k.promote.Busy() && k.repair.Ready() {
		k.findParked()
	}
}

// findParked goes round the keys that have parked messages, for those whose holder
// was deleted by hand, or finished just before its worker died.
func (k *Keys) findParked() {
	var keys []int64
	k.repair.Send([]trip.Step{trip.Call(k.store.Parked, statement.Page{From: k.repairFrom, Limit: repairKeys}, &keys)}, func(_ trip.Report, err error) {
		if k.repair.After(time.Second); len(keys) == 0 {
			k.repair.After(k.rest)
		}
		if err != nil {
			return
		}
		if k.repairFrom = math.MinInt64; len(keys) == repairKeys {
			k.repairFrom = keys[len(keys)-1]
		}
		k.apart.Add(keys...)
	})
}
