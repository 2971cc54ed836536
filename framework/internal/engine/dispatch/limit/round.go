package limit

import (
	"cmp"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/store/bucket"
)

// Need is what one call takes of one bucket.
type Need struct {
	Cost    int64 // of the rate
	Dearest int64 // the cost of its dearest message
}

// Lane is calls that need the same buckets, in order.
type Lane struct {
	Buckets []bucket.ID
	Calls   [][]Need // each has one for each bucket
	// Since is when the worker last started a call with these buckets, or began to wait for them. It is zero if that is now.
	Since time.Time
	// Heirs is how many calls can be given start times, to take over the places of the worker's calls that
	// end soon. Lanes with the same buckets share it, and the round counts it down. It is nil for none.
	Heirs *int
	// The lane with the least Pass goes next, and each call adds Stride to that.
	Pass, Stride float64
}

// Round is what one queue of one worker asks of its limits. Each call gets all that it needs, or takes nothing.
type Round struct {
	Holder int64
	Queue  string
	// Lease is how long its handlers count if it is not heard from again, and Lead how long a reply takes.
	Lease, Lead time.Duration
	// Held counts its calls in each bucket, and Pauses holds what its handlers have asked for.
	Held   map[bucket.ID]int
	Pauses map[bucket.ID]time.Duration
	// Refunds holds the charges of calls that did not start.
	Refunds map[bucket.ID]Charge
	Lanes   []Lane
	// Ahead is how many more calls can wait in their slots for a key's start time.
	Ahead int
}

// Verdict is the answer to a lane.
type Verdict struct {
	// Starts holds the times of its first calls. A zero time is at once.
	Starts []time.Time
	// Heirs is how many of those, the last, have no places of their own.
	Heirs int
	// Since is the lane's from now on.
	Since time.Time
	// Refusal is why the next call cannot start. It is zero if there is none, or that costs too much.
	Refusal Refusal
}

// Refusal is a bucket's reason to have a call wait.
type Refusal struct {
	By bucket.ID
	// At is the soonest that the call could start, and Retry when to ask again.
	At, Retry time.Time
	// Full is set if it waits for a handler to end, and otherwise it waits for a start time.
	Full bool
}

// Refused reports whether it is one.
func (r Refusal) Refused() bool { return r.By.Name != "" }

// Decide answers a round at a time on the database's clock, and changes the buckets to match.
// They have to include all that the round names.
func (r *Round) Decide(now time.Time, buckets map[bucket.ID]*Bucket) []Verdict {
	for id, b := range buckets {
		b.open(now, r, id)
	}
	verdicts, passes := make([]Verdict, len(r.Lanes)), make([]float64, len(r.Lanes))
	var turns, refused []int
	for i, lane := range r.Lanes {
		passes[i], verdicts[i].Since, turns = lane.Pass, cmp.Or(lane.Since, now), append(turns, i)
	}
	order := func(i, j int) int { return cmp.Or(cmp.Compare(passes[i], passes[j]), cmp.Compare(i, j)) }
	slices.SortFunc(turns, order)
	for ahead := r.Ahead; len(turns) > 0; {
		i := turns[0]
		turns = turns[1:]
		lane, v := &r.Lanes[i], &verdicts[i]
		if len(v.Starts) == len(lane.Calls) || !Affordable(lane.Buckets, lane.Calls[len(v.Starts)], buckets) {
			continue
		}
		start, refusal := r.try(now, lane, buckets, ahead > 0, 0)
		heir := refusal.Full && lane.Heirs != nil && *lane.Heirs > 0
		if heir {
			var still Refusal
			start, still = r.try(now, lane, buckets, ahead > 0, 1)
			heir = !still.Refused()
		}
		if !heir && (refusal.Refused() || v.Heirs > 0) {
			if v.Refusal = refusal; refusal.Refused() {
				refused = append(refused, i)
			}
			continue
		}
		for n, id := range lane.Buckets {
			buckets[id].take(now.Add(r.Lead), start, lane.Calls[len(v.Starts)][n].Cost, !heir)
		}
		if heir {
			v.Heirs, *lane.Heirs = v.Heirs+1, *lane.Heirs-1
		}
		if start.After(now.Add(r.Lead + Spacing)) {
			ahead--
		}
		v.Starts, v.Since, passes[i] = append(v.Starts, start), now, passes[i]+lane.Stride
		at, _ := slices.BinarySearchFunc(turns, i, order)
		turns = slices.Insert(turns, at, i)
	}
	for _, i := range refused {
		r.wait(now, &r.Lanes[i], &verdicts[i], verdicts, buckets)
	}
	for _, b := range buckets {
		b.close(now, r.Lease)
	}
	return verdicts
}

// Affordable reports whether a call with a need in each of some buckets could ever start.
func Affordable(ids []bucket.ID, needs []Need, buckets map[bucket.ID]*Bucket) bool {
	for n, id := range ids {
		if !buckets[id].Affords(needs[n].Dearest) {
			return false
		}
	}
	return true
}

// try finds the start time of a lane's next call, were so many of the worker's calls to end. Of several refusals it gives the longest.
func (r *Round) try(now time.Time, lane *Lane, buckets map[bucket.ID]*Bucket, ahead bool, ended int) (start time.Time, longest Refusal) {
	for _, id := range lane.Buckets {
		at, refusal := buckets[id].offer(now, r.Lead, cmp.Or(lane.Since, now), ahead || !id.Keyed(), ended)
		if start = latest(start, at); !refusal.Retry.IsZero() && (!longest.Refused() || refusal.At.After(longest.At)) {
			longest, longest.By = refusal, id
		}
	}
	return start, longest
}

// wait puts the worker in line for the buckets that refuse a lane. It stays in line for those that did so before, or they
// could refuse it in turn for ever. A place that is kept for it goes unused, so it has none kept while its start is far off.
func (r *Round) wait(now time.Time, lane *Lane, v *Verdict, all []Verdict, buckets map[bucket.ID]*Bucket) {
	for i := range r.Lanes {
		if len(all[i].Starts) > 0 && slices.Equal(r.Lanes[i].Buckets, lane.Buckets) {
			v.Since = now
		}
	}
	soon := v.Refusal.At.Before(now.Add(waitLife))
	for _, id := range lane.Buckets {
		b := buckets[id]
		_, refusal := b.offer(now, r.Lead, v.Since, true, 0)
		if id == v.Refusal.By || soon && (b.waited || !refusal.Retry.IsZero()) {
			wants := len(lane.Calls) - len(v.Starts)
			if id != v.Refusal.By {
				wants = 1
			}
			b.await(v.Since, wants, soon)
		}
	}
}
