package dispatch

import (
	"slices"
	"time"
)

// heirLife is how long after its start time a call can take over another's places. Whether the worker still has a right to them is then asked again.
const heirLife = 100 * time.Millisecond

// heirs holds the calls that have paid their rates, and wait for one of the worker's own calls with the same
// buckets to end. Places then pass from one to the next with no round trip, which short handlers would mostly wait for.
type heirs struct{ limitedCalls }

// wanted says, by their buckets, how many more heirs some permits are likely to have use for if each is held for a duration.
// One that has been held far longer may not end soon, and its heirs would use up their rates for nothing meanwhile.
func (h *heirs) wanted(permits []*permit, duration time.Duration, now time.Time) map[string]int {
	wanted := map[string]int{}
	for _, p := range permits {
		if len(p.buckets) > 0 && duration > 0 && now.Sub(p.since) < 4*duration+heirLife {
			wanted[p.bucketsName]++
		}
	}
	for name, held := range wanted {
		if wanted[name] = int(time.Duration(held) * heirLife / duration); wanted[name] == 0 {
			delete(wanted, name)
		}
	}
	for _, w := range h.limitedCalls {
		if _, ok := wanted[w.bucketsName]; ok {
			wanted[w.bucketsName]--
		}
	}
	return wanted
}

// next takes out the first heir to some buckets that still has time, or gives nil.
func (h *heirs) next(buckets string, now time.Time) *limited {
	i := slices.IndexFunc(h.limitedCalls, func(w *limited) bool { return w.bucketsName == buckets && w.Len() > 0 && now.Before(w.latest) })
	if i < 0 {
		return nil
	}
	w := h.limitedCalls[i]
	h.limitedCalls = slices.Delete(h.limitedCalls, i, i+1)
	return w
}
