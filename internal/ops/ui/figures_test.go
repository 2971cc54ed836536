package ui

import (
	"math"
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

func TestBacklogForgets(t *testing.T) {
	var b backlog
	key, sp, now := queueKey{"queue", "a"}, spans[0], time.Now()
	b.record(key, now, map[admin.State]admin.Count{admin.Ready: {N: 7}})
	if got := b.recent(key, now.Add(2*sp.step), sp)[steps-3].ready.N; got != 7 {
		t.Errorf("two steps later, the sample is %d", got)
	}
	if got := b.recent(key, now.Add(steps*sp.step), sp); got != [steps]sample{} {
		t.Errorf("a sample came round again: %v", got)
	}
	b.record(queueKey{"queue", "b"}, now.Add(25*time.Hour), nil)
	if len(b.trails) != len(spans) {
		t.Errorf("%d trails are kept for one queue", len(b.trails))
	}
}
