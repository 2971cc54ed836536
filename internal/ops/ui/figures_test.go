package ui

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{count(admin.Count{N: 1234567}), "1,234,567"},
		{count(admin.Count{N: 9_996_000, Estimated: true}), "~10M"},
		{compact(999.7), "1k"},
		{seconds(0.00042), "0.42 ms"},
		{seconds(7200), "2 h"},
		{rateWords(100.0/60, 0), "100 a minute"},
		{rateWords(0.7, 10*time.Second), "7 in 10s"},
		{ends("panic: no\n\ngoroutine 7 [running]:\nmain.go"), "panic: no"},
		{ends(strings.Repeat("é", 500) + ": refused"), strings.Repeat("é", 60) + " … " + strings.Repeat("é", 131) + ": refused"},
		{uncounted(4000, admin.Count{N: 2_500_000}, false), "about 2.5M messages"},
		{uncounted(4000, admin.Count{N: 2_500_000}, true), "at least 4,000 messages"},
		{uncounted(0, admin.Count{N: 2_500_000}, true), "every matching message"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestLineBreaksWhereNothingIsKnown(t *testing.T) {
	var values [steps]float64
	for i := range values {
		values[i] = math.NaN()
	}
	values[1], values[2], values[59] = 0, 5, 10
	if stroke, _ := trace(values, 10); stroke != "M1 100.0L2 50.0h0M59 0.0h0" {
		t.Errorf("the line is %q", stroke)
	}
}

func TestAxesAreRound(t *testing.T) {
	for highest, want := range map[float64]string{
		0.013: "10 ms 20 ms", 47: "30 s 60 s", 110: "60 s 2 min", 500: "5 min 10 min", 3000: "30 min 60 min", 20_000: "6 h 12 h", 400_000: "3 d 6 d",
	} {
		s := series{}
		s.values[7] = highest
		if p := draw(spans[0], time.Unix(0, 0), durations, s); p.Middle+" "+p.Top != want {
			t.Errorf("up to %g s the axis has %s and %s, want %s", highest, p.Middle, p.Top, want)
		}
	}
	var times []string
	for _, tick := range draw(spans[1], time.Date(2030, 1, 1, 9, 7, 35, 0, time.UTC), amounts, series{}).Ticks {
		times = append(times, tick.At.Format("15:04:05"))
	}
	if got := strings.Join(times, " "); got != "09:15:00 09:30:00 09:45:00 10:00:00" {
		t.Errorf("the clock times are %s", got)
	}
}
