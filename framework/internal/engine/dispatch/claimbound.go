package dispatch

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
)

const (
	// distant is the time of a claim from which it is worth saying that the group limits the starts.
	distant = 10 * time.Millisecond
	// That is said once it has been so for boundFor, and then every boundEvery.
	boundFor, boundEvery = 2 * time.Second, 10 * time.Minute
)

// claimBound tells an operator when ClaimGroup, and no rate or slot, is what holds a queue back.
type claimBound struct{ since, last, said time.Time }

// met notes that a call could be claimed now, if the group had room.
func (b *claimBound) met(l *loop.Loop, group int, claim time.Duration) {
	now := l.Now()
	if claim < distant || now.Sub(b.last) > 3*claim {
		b.since = now
	}
	if b.last = now; now.Sub(b.since) >= boundFor && now.Sub(b.said) >= boundEvery {
		b.said = now
		l.Log.Warn("qgen: ClaimGroup limits how many messages start, as the database is distant; raise it in Config.Overrides if a crash may leave that many more unknown",
			"claim_group", group, "round_trip", claim.Round(time.Millisecond), "most_per_second", int(float64(group)/claim.Seconds()))
	}
}
