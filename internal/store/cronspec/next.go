package cronspec

import "time"

// A wall time is what a clock in the zone shows. It is held as a time in UTC,
// where no hour is skipped or repeated.

const (
	everyHour = 1<<24 - 1
	// star marks a field that was written as *.
	star = 1 << 63
	// longestWait, in years, is more than lies between two leap days.
	longestWait = 9
	// widestOffset is more than any zone differs from UTC.
	widestOffset = 26 * time.Hour
)

// Next returns the first instant later than after at which the schedule fires, in UTC.
//
// A schedule for every hour follows the clock through a change. Any other fires
// when the clock first reaches or passes its time: so once in a repeated hour,
// and at the end of a skipped one.
func (s *Schedule) Next(after time.Time) time.Time {
	from := after.UTC().Add(time.Nanosecond)
	if s.fields.Hour&everyHour == everyHour {
		for {
			offset, end := s.period(from)
			at := s.nextWall(from.Add(offset)).Add(-offset)
			if end.IsZero() || at.Before(end) {
				return at
			}
			from = end
		}
	}
	offset, _ := s.period(after)
	for wall := s.nextWall(from.Add(offset)); ; wall = s.nextWall(wall.Add(time.Second)) {
		if at := s.reached(wall); at.After(after) {
			return at
		}
	}
}

// period returns the zone's offset at an instant, and until when it holds at least; zero is for ever.
func (s *Schedule) period(at time.Time) (offset time.Duration, end time.Time) {
	local := at.In(s.zone)
	_, seconds := local.Zone()
	// Where a zone goes by a rule, package time ends a leap year's last period a day early.
	if _, end = local.ZoneBounds(); !end.IsZero() && !end.After(at) {
		end = at.Truncate(time.Hour).Add(time.Hour)
	}
	return time.Duration(seconds) * time.Second, end.UTC()
}

// reached returns the first instant at which the clock shows wall or later.
func (s *Schedule) reached(wall time.Time) time.Time {
	for from := wall.Add(-widestOffset); ; {
		offset, end := s.period(from)
		at := wall.Add(-offset)
		if at.Before(from) {
			return from
		}
		if end.IsZero() || at.Before(end) {
			return at
		}
		from = end
	}
}

// nextWall returns the first wall time, from the given one on, that the fields match; zero if none does.
func (s *Schedule) nextWall(from time.Time) time.Time {
	const day = 24 * time.Hour
	wall := from.Add(time.Second - 1).Truncate(time.Second)
	for limit := wall.AddDate(longestWait, 0, 0); wall.Before(limit); {
		switch {
		case !s.onDay(wall):
			wall = wall.Truncate(day).Add(day)
		case !has(s.fields.Hour, wall.Hour()):
			wall = wall.Truncate(time.Hour).Add(time.Hour)
		case !has(s.fields.Minute, wall.Minute()):
			wall = wall.Truncate(time.Minute).Add(time.Minute)
		case !has(s.fields.Second, wall.Second()):
			wall = wall.Add(time.Second)
		default:
			return wall
		}
	}
	return time.Time{}
}

// onDay follows cron: when both day fields are restricted, either may match.
func (s *Schedule) onDay(wall time.Time) bool {
	if !has(s.fields.Month, int(wall.Month())) {
		return false
	}
	ofMonth, ofWeek := has(s.fields.Dom, wall.Day()), has(s.fields.Dow, int(wall.Weekday()))
	if (s.fields.Dom|s.fields.Dow)&star != 0 {
		return ofMonth && ofWeek
	}
	return ofMonth || ofWeek
}

func has(set uint64, n int) bool { return set>>n&1 != 0 }
