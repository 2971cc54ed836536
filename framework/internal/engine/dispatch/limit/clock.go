package limit

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// Clock tells the database's times on this machine's clock. The zero value is
// ready for Observe.
type Clock struct {
	database anchor.Stamp
	local    time.Time
}

// Observe takes in a reading of the database's clock that was made between sent
// and received. The clock is moved only as far as it takes to agree with that,
// so that one slow reply does not shift some start times against the others.
func (c *Clock) Observe(reading anchor.Stamp, sent, received time.Time) {
	local := sent.Add(received.Sub(sent) / 2)
	if !c.local.IsZero() {
		local = latest(sent, earliest(received, c.Local(reading)))
	}
	c.database, c.local = reading, local
}

// Local is the time here at which the database's clock shows s.
func (c *Clock) Local(s anchor.Stamp) time.Time { return c.local.Add(s.Sub(c.database)) }

// Latency is a cautious estimate of how long a trip takes.
type Latency time.Duration

// Observe takes in a trip. The estimate rises quickly and falls slowly. But one
// trip that stalled counts for little, and a stall that is over is soon forgotten: start
// times are reserved this far ahead, and no worker can use the time that is skipped.
func (l *Latency) Observe(took time.Duration) {
	took = min(took, 3*time.Duration(*l)+200*time.Millisecond)
	if gap := Latency(took) - *l; gap > 0 || 4*Latency(took) < *l {
		*l += gap / 2
	} else {
		*l += gap / 8
	}
}
