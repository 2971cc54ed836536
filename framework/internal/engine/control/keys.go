package control

import (
	"cmp"
	"encoding/json"
	"math"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// KeyPage is how many changes to keys one statement reads.
const KeyPage = 5000

// KeySettings are what the part needs.
type KeySettings struct {
	Loop *loop.Loop
	// Read gives a page of the changes after a revision.
	Read statement.Func[int64, []gen.KeyChangesRow]
	Poll time.Duration
	// PerKey is the declared limit, or zero. Parks is set if the lease applies that.
	PerKey         int
	Parks, Ordered bool
	// WhilePaused is the outcome of a message that is leased although its key is paused.
	WhilePaused outcome.Outcome
}

// Keys follows the weights, limits and pauses that are set for single keys. Each lease reads the changes, and a notification brings them at once.
type Keys struct {
	// Widened hears of a key that has more room than it had, and Paused of one that has none.
	Widened, Paused func(key int64)

	settings KeySettings
	task     *loop.Task
	byKey    map[int64]keyTerms
	paused   int    // keys
	limits   string // empty until it is asked for after a change
	revision int64

	notified       atomic.Bool
	loaded, behind bool
	heedAt         time.Time // leases wait while it reads, so a stream of notifications has to leave them time
}

type keyTerms struct {
	weight, concurrency int32
	paused              bool
}

// NewKeys returns the part.
func NewKeys(s KeySettings) *Keys {
	return &Keys{
		settings: s, task: s.Loop.Task(loop.Purpose{Name: "reading the settings of keys", Vital: true}), byKey: map[int64]keyTerms{}, behind: true,
		Widened: func(int64) {}, Paused: func(int64) {},
	}
}

// Notified says that a key has changed. Any goroutine can call it.
func (k *Keys) Notified() {
	k.notified.Store(true)
	k.settings.Loop.Wake()
}

// Current reports whether it has every change that it has heard of.
func (k *Keys) Current() bool { return !k.behind }

// Turn reads the changes that it has heard of. While a key is paused it polls too, as there may be no lease to tell of the end.
func (k *Keys) Turn() {
	if !k.task.Busy() && k.notified.Load() && k.settings.Loop.Due(k.heedAt) {
		k.notified.Store(false)
		k.behind = true
		k.task.After(0)
	}
	if !k.behind && k.paused == 0 || !k.task.Ready() {
		return
	}
	var rows []gen.KeyChangesRow
	k.task.Send([]trip.Step{trip.Call(k.settings.Read, k.revision, &rows)}, func(report trip.Report, err error) {
		if err != nil {
			return
		}
		k.heedAt = k.settings.Loop.Now().Add(min(4*report.Received.Sub(report.Sent), time.Second) + time.Millisecond)
		if k.behind = false; k.take(rows) {
			k.loaded = true
			k.task.After(k.settings.Poll)
		}
	})
}

// Changes implements fetch.Keys.
func (k *Keys) Changes() loop.Cargo {
	var rows []gen.KeyChangesRow
	return loop.Cargo{Steps: []trip.Step{trip.Call(k.settings.Read, k.revision, &rows)}, Then: func(err error) {
		if err == nil {
			k.take(rows)
		}
	}}
}

// take reports whether those were all the changes.
func (k *Keys) take(rows []gen.KeyChangesRow) (all bool) {
	for _, row := range rows {
		if row.Revision > k.revision { // replies can overtake each other
			k.revision = row.Revision
			k.set(row.Key, keyTerms{row.Weight, row.Concurrency, row.Paused})
		}
	}
	if len(rows) < KeyPage {
		return true
	}
	k.behind = true
	k.task.After(0)
	return false
}

func (k *Keys) set(key int64, terms keyTerms) {
	_, before := k.Terms(key)
	if k.byKey[key].paused {
		k.paused--
	}
	if k.byKey[key] = terms; terms == (keyTerms{}) {
		delete(k.byKey, key)
	} else if terms.paused {
		k.paused++
	}
	_, after := k.Terms(key)
	if after != before {
		k.limits = ""
	}
	if after > before && k.loaded {
		k.Widened(key)
	} else if after == 0 && before > 0 && k.loaded {
		k.Paused(key)
	}
}

// Terms gives a key's weight, and how many of its messages can be admitted at once.
func (k *Keys) Terms(key int64) (weight, room int) {
	terms := k.byKey[key]
	if weight = max(int(terms.weight), 1); terms.paused {
		return weight, 0
	}
	if k.settings.PerKey == 0 {
		return weight, math.MaxInt32
	}
	if k.settings.Ordered {
		return weight, 1
	}
	return weight, cmp.Or(int(terms.concurrency), k.settings.PerKey)
}

// Limits implements fetch.Keys.
func (k *Keys) Limits() string {
	if k.limits == "" && k.settings.Parks {
		limits := map[int64]int{}
		for key := range k.byKey {
			if _, room := k.Terms(key); room != k.settings.PerKey {
				limits[key] = room
			}
		}
		text, _ := json.Marshal(limits) // numbers always encode
		k.limits = string(text)
	}
	return k.limits
}

// PutOff implements fetch.Keys.
func (k *Keys) PutOff(key int64) (outcome.Outcome, bool) {
	return k.settings.WhilePaused, k.paused > 0 && k.byKey[key].paused
}
