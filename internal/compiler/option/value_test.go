package option

import (
	"strconv"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

// durations maps text to its value, which is zero if it is refused.
var durations = map[string]time.Duration{
	"250ms": 250 * time.Millisecond, "30s": 30 * time.Second, " 5 minutes ": 5 * time.Minute,
	"1h30m": 90 * time.Minute, "1 Day 2 HOURS": 26 * time.Hour, "1.5d": 36 * time.Hour, "2w": 14 * day, "3650d": longest,
	"": 0, "30": 0, "0s": 0, "-1s": 0, "1M": 0, "1 month": 0, "1s1s": 0, "1s1m": 0, "1.5ms": 0, "1e3s": 0, "none": 0,
	"3650d1ms": 0, "9223372036854775807s": 0, "18446744073709551617ms": 0,
}

func TestDuration(t *testing.T) {
	for text, want := range durations {
		if got, err := duration(text, time.Millisecond, longest); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %v and the error %v; want %v", text, got, err, want)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for text := range durations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := duration(text, time.Millisecond, longest)
		if err != nil {
			return
		}
		if again, err := duration(spell(d), time.Millisecond, longest); again != d {
			t.Errorf("%q gives %v, but %q gives %v, %v", text, d, spell(d), again, err)
		}
		if std, err := time.ParseDuration(text); err == nil && (std-d).Abs() > time.Microsecond {
			t.Errorf("%q gives %v, but Go reads %v", text, d, std)
		}
	})
}

// Whatever is accepted leaves options that a worker can run with.
func FuzzApply(f *testing.F) {
	names := Names()
	for i := range names {
		for _, value := range []string{"1", "none", "1s..6h", "2s..1s", "1h30m", "20/s", "at_most_once", strconv.Itoa(1 << 30)} {
			f.Add(uint(i), value)
		}
	}
	f.Fuzz(func(t *testing.T, i uint, value string) {
		var q model.Queue
		name := names[i%uint(len(names))]
		if Apply(&q, []Setting{{Name: name, Value: value}}) != nil {
			return
		}
		o := q.Options
		if o.MaxAttempts < 1 || o.Concurrency < 1 || o.Lease < time.Second || o.BackoffMin <= 0 || o.BackoffMax < o.BackoffMin ||
			min(o.ExpireAfter, o.Timeout, o.Retain) < 0 || max(o.ExpireAfter, o.Timeout, o.Retain, o.Lease, o.BackoffMax) > longest ||
			o.Delivery == "" || min(o.Batch, o.GlobalConcurrency, o.Rate.Count) < 0 || o.BatchWait != 0 || (o.Rate.Count > 0) != (o.Rate.Per > 0) {
			t.Errorf("%s = %q gives %+v", name, value, o)
		}
	})
}
