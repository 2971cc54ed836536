package limit

import (
	"cmp"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/store/bucket"
)

const (
	// reach is how far ahead any worker can take a bucket's start times. The one that has waited longest can go twice
	// as far, and so comes first. If it does not come, the others use the time, so a rate is never kept for anyone.
	reach = 100 * time.Millisecond
	// A worker that waits asks again within waitPoll, and loses its place in line after waitLife.
	waitPoll = 250 * time.Millisecond
	waitLife = time.Second
)

// Terms are what a bucket allows. Zero stands for no limit.
type Terms struct {
	PerSecond float64
	// Most is what one message can cost.
	Most        int64
	Concurrency int
	// Gone is set if the database lacks the limit. It then allows nothing.
	Gone bool
}

// Affords reports whether a message of a cost could ever start.
func (t Terms) Affords(cost int64) bool { return t.Most == 0 || cost <= t.Most }

// Bucket is one key of a limit during a round.
type Bucket struct {
	Terms  Terms
	State  bucket.State
	own    bucket.Holder // which is out of the state meanwhile
	before bucket.Holder
	waited bool      // the worker was in line
	began  time.Time // the first start time that it took
	// charges is how many calls the round has charged to the rate, and charge is the last.
	charges int
	charge  Charge
}

// Charge is how a call moved a bucket's next start time. If the call does not start after all, that can be undone until another has moved it.
type Charge struct {
	from, to time.Time
	gap      time.Duration // what the call cost
}

// Refundable is the charge of the round's one call. It reports false if the round charged none or several, or too little to spend a refund on.
func (b *Bucket) Refundable() (Charge, bool) {
	return b.charge, b.charges == 1 && b.charge.gap >= 2*reach
}

// Affords is that of its terms.
func (b *Bucket) Affords(cost int64) bool { return b.Terms.Affords(cost) }

// Held is how many of the worker's calls count against it.
func (b *Bucket) Held() int { return b.own.Held }

// Entered reports whether the state has anything of the worker's.
func (b *Bucket) Entered() bool { return b.own.Held > 0 || !b.own.Since.IsZero() }

// First is the worker that should hear of the room that a round has left, or zero.
func (b *Bucket) First() int64 {
	waiting := slices.DeleteFunc(slices.Clone(b.State.Holders), func(h bucket.Holder) bool { return h.Wants == 0 || h.ID == b.own.ID })
	if len(waiting) == 0 || b.State.Held() >= b.Terms.Concurrency || b.own.Held == b.before.Held && b.own.Wants >= b.before.Wants {
		return 0
	}
	return slices.MinFunc(waiting, func(a, b bucket.Holder) int { return cmp.Or(cmp.Compare(a.Held, b.Held), a.Since.Compare(b.Since)) }).ID
}

func (b *Bucket) open(now time.Time, r *Round, id bucket.ID) {
	s := &b.State
	s.Expire(now)
	if i := slices.IndexFunc(s.Holders, func(h bucket.Holder) bool { return h.ID == r.Holder }); i >= 0 {
		b.before, s.Holders = s.Holders[i], slices.Delete(s.Holders, i, i+1)
	}
	if b.own, b.waited = (bucket.Holder{ID: r.Holder, Queue: r.Queue}), b.before.Wants > 0; b.Terms.Concurrency > 0 {
		b.own.Held = r.Held[id]
	}
	if refund, ok := r.Refunds[id]; ok && s.Next.Equal(refund.to) {
		s.Next = refund.from
	}
	if !b.Terms.Gone && (s.PerSecond != b.Terms.PerSecond || s.Concurrency != b.Terms.Concurrency) {
		// New terms lift a brake, and apply to the wait for the next start. The starts that workers have in hand stay.
		if inHand := now.Add(2 * reach); s.Next.After(inHand) && b.Terms.PerSecond > 0 {
			s.Next = inHand.Add(after(s.Next.Sub(inHand).Seconds()*s.PerSecond, b.Terms.PerSecond))
		} else if b.Terms.PerSecond == 0 {
			s.Next = time.Time{}
		}
		s.PerSecond, s.Concurrency, s.PausedUntil, s.Brake = b.Terms.PerSecond, b.Terms.Concurrency, time.Time{}, 0
	}
	if pause := r.Pauses[id]; pause > 0 {
		// Calls that were in flight together are refused together, so those within a second count as one.
		if now.Sub(s.PausedUntil) > time.Second {
			s.Brake = max(0.05, b.share(now)/2)
		}
		s.PausedUntil = latest(s.PausedUntil, now.Add(pause))
	}
}

// share is how much of the rate has recovered from a brake.
func (b *Bucket) share(at time.Time) float64 {
	if b.State.Brake == 0 {
		return 1
	}
	return min(1, b.State.Brake+max(0, at.Sub(b.State.PausedUntil).Seconds()/bucket.Recovery.Seconds()))
}

// offer gives the first time at which the bucket lets a call start, or a refusal. The time is zero if any will do.
func (b *Bucket) offer(now time.Time, lead time.Duration, since time.Time, ahead bool, ended int) (time.Time, Refusal) {
	soonest := now.Add(lead)
	if b.Terms.Gone {
		return time.Time{}, Refusal{At: now.Add(waitLife), Retry: now.Add(waitLife), Full: true}
	}
	var at time.Time
	if b.Terms.PerSecond > 0 || b.State.PausedUntil.After(now) {
		at = latest(soonest, latest(b.State.Next, b.State.PausedUntil))
		waiting, older := b.line(since)
		within := 2 * reach
		if !ahead {
			within = Spacing
		} else if older > 0 {
			within = reach
		}
		turnOver := waiting > 0 && !b.began.IsZero() && at.Sub(b.began) >= reach
		if at.After(soonest.Add(within)) || turnOver {
			if !b.began.IsZero() {
				older = waiting
			}
			retry := at.Add(-lead - 2*reach + reach/4 + time.Duration(older)*reach/2)
			return time.Time{}, Refusal{At: at, Retry: latest(now.Add(Spacing), earliest(retry, now.Add(waitPoll)))}
		}
	}
	if held := b.own.Held - ended; b.Terms.Concurrency > 0 && b.State.Held()+held+b.kept(held, since) >= b.Terms.Concurrency {
		return time.Time{}, Refusal{At: latest(at, soonest), Retry: now.Add(waitPoll), Full: true}
	}
	return at, Refusal{}
}

// line counts the other workers that wait, and those of them that have waited longer.
func (b *Bucket) line(since time.Time) (waiting, older int) {
	for _, h := range b.State.Holders {
		if !h.Since.IsZero() {
			if waiting++; h.Since.Before(since) {
				older++
			}
		}
	}
	return waiting, older
}

// kept is how many places go to others first: to those that hold fewer and, among those that hold none, to those that have waited longer.
func (b *Bucket) kept(held int, since time.Time) (places int) {
	for _, h := range b.State.Holders {
		if behind := held - h.Held; behind > 0 || h.Held == 0 && h.Since.Before(since) {
			places += min(h.Wants, max(behind, 1))
		}
	}
	return places
}

// take charges a call. What it costs puts off the next start, so no stretch of time has more than its share and one message.
func (b *Bucket) take(soonest, start time.Time, cost int64, place bool) {
	if b.Terms.Concurrency > 0 && place {
		b.own.Held++
	}
	if b.Terms.PerSecond == 0 {
		return
	}
	at := latest(soonest, latest(b.State.Next, b.State.PausedUntil))
	b.began = cmp.Or(b.began, at)
	// Another bucket can make the start later. A fast rate counts from its own time all the same, or it would lose what lies between.
	gap := after(float64(cost), b.Terms.PerSecond*b.share(at))
	if at = latest(at, start.Add(-reach)); gap >= reach/2 {
		at = start
	}
	b.charges, b.charge = b.charges+1, Charge{from: b.State.Next, to: at.Add(gap), gap: gap}
	b.State.Next = b.charge.to
}

// await puts the worker in line. Only if it could start soon does it want places.
func (b *Bucket) await(since time.Time, calls int, soon bool) {
	if b.own.Since = earliest(cmp.Or(b.own.Since, since), since); soon {
		b.own.Wants += calls
	}
}

func (b *Bucket) close(now time.Time, lease time.Duration) {
	if b.own.Held > 0 {
		b.own.HeldUntil = now.Add(lease)
	}
	if !b.own.Since.IsZero() {
		// A worker that only asks again writes nothing, while its place has time left.
		if b.own.WaitsUntil = b.before.WaitsUntil; b.own.WaitsUntil.Sub(now) < waitLife*2/3 {
			b.own.WaitsUntil = now.Add(waitLife)
		}
	}
	if b.Entered() {
		b.State.Holders = append(b.State.Holders, b.own)
		slices.SortFunc(b.State.Holders, func(a, b bucket.Holder) int { return cmp.Compare(a.ID, b.ID) })
	}
}
