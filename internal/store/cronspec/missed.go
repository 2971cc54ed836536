package cronspec

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Missed is what a schedule does about the instants that it has missed. A
// positive one fires each of the last so many.
type Missed int

// The choices that have no bound, and the highest bound.
const (
	Once       Missed = 0
	None       Missed = -1
	MostMissed Missed = 10_000
)

// grace is how long an instant can wait before it is missed, unless the next one comes sooner.
const grace = time.Minute

const eachUpTo = "each up to "

// ParseMissed reads a choice as a declaration spells it.
func ParseMissed(text string) (Missed, error) {
	switch text = strings.ToLower(strings.Join(strings.Fields(text), " ")); text {
	case Once.String():
		return Once, nil
	case None.String():
		return None, nil
	}
	bound, each := strings.CutPrefix(text, eachUpTo)
	if n, err := strconv.Atoi(bound); each && err == nil && n >= 1 && Missed(n) <= MostMissed {
		return Missed(n), nil
	}
	return Once, fmt.Errorf("expected 'once', 'none', or 'each up to 24' with a bound from 1 to %d", MostMissed)
}

func (m Missed) String() string {
	switch {
	case m == Once:
		return "once"
	case m < 0:
		return "none"
	}
	return eachUpTo + strconv.Itoa(int(m))
}

// Owed returns the instants to fire now, oldest first, for a schedule that has been due since due.
func (s *Schedule) Owed(due, now time.Time, missed Missed) []time.Time {
	latest := s.Latest(due, now)
	most := max(int(missed), 0)
	if missed == Once || now.Sub(latest) < grace {
		most++
	}
	return s.last(due, now, most)
}

// Latest returns the last instant up to now at which the schedule fires, or due
// if there is none after due.
func (s *Schedule) Latest(due, now time.Time) time.Time { return s.last(due, now, 1)[0] }

// last returns the last n, or fewer, of due and the instants after it up to now.
func (s *Schedule) last(due, now time.Time, n int) []time.Time {
	// extend stops at one too many.
	extend := func(instants []time.Time, after time.Time) []time.Time {
		for at := s.Next(after); !at.After(now) && len(instants) <= n; at = s.Next(at) {
			instants = append(instants, at)
		}
		return instants
	}
	instants := extend([]time.Time{due}, due)
	if len(instants) <= n {
		return instants
	}
	// Halving finds a time with just n after it, without walking a long outage.
	for early, late := due, now; len(instants) != n; {
		middle := early.Add(late.Sub(early) / 2)
		if instants = extend(nil, middle); len(instants) > n {
			early = middle
		} else {
			late = middle
		}
	}
	return instants
}
