// Package prose writes numbers, sizes, times and rates for people.
package prose

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number groups the digits of a count.
func Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// About marks a figure that is an estimate.
func About(figure string, estimated bool) string {
	if estimated {
		return "~" + figure
	}
	return figure
}

// Many is a count and a noun whose plural takes an s.
func Many(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration gives a length of time in its two largest units.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large, small time.Duration, units string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d%c%d%c", d/large, units[0], rest, units[1])
		}
		return fmt.Sprintf("%d%c", d/large, units[0])
	}
	switch {
	case d >= day:
		return two(day, time.Hour, "dh")
	case d >= time.Hour:
		return two(time.Hour, time.Minute, "hm")
	case d >= time.Minute:
		return two(time.Minute, time.Second, "ms")
	case d >= time.Second || d < time.Millisecond:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// Relative says how far t is from now.
func Relative(t, now time.Time) string {
	if t.After(now) {
		return "in " + Duration(t.Sub(now))
	}
	return Duration(now.Sub(t)) + " ago"
}

// Moment gives t in the local time zone, and how far it is from now.
func Moment(t, now time.Time) string {
	return t.Local().Format("2006-01-02 15:04:05 MST") + " (" + Relative(t, now) + ")"
}

// Bytes gives a size in the units that PostgreSQL uses.
func Bytes(n int64) string {
	units := []string{"bytes", "kB", "MB", "GB", "TB"}
	for n >= 10*1024 && len(units) > 1 {
		n, units = (n+512)/1024, units[1:]
	}
	return Number(n) + " " + units[0]
}

// Rate spells a number of events a second as a flag takes it, such as 100/m. See [InPeriod].
func Rate(perSecond float64, given time.Duration) string {
	count, period := InPeriod(perSecond, given)
	spelled := Duration(period)
	if len(spelled) == 2 {
		spelled = strings.TrimPrefix(spelled, "1")
	}
	return count + "/" + spelled
}

// InPeriod spells a number of events a second as a count in a period. That is the one it was
// given for, which may be zero, or else the shortest that holds a whole number.
func InPeriod(perSecond float64, given time.Duration) (count string, period time.Duration) {
	periods := []time.Duration{given, time.Second, time.Minute, time.Hour, 24 * time.Hour}
	for _, period = range periods {
		if n := perSecond * period.Seconds(); period > 0 && math.Abs(n-math.Round(n)) <= n*1e-9 {
			return strconv.FormatFloat(n, 'f', 0, 64), period
		}
	}
	for _, period = range periods[1:] {
		if perSecond*period.Seconds() >= 1 {
			break
		}
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(perSecond*period.Seconds(), 'f', 3, 64), "0"), "."), period
}
