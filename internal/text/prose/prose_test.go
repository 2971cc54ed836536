package prose

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func TestWords(t *testing.T) {
	now := time.Unix(1e9, 0)
	for _, c := range [][2]string{
		{Number(999), "999"}, {Number(1234567), "1,234,567"}, {Number(-123456), "-123,456"},
		{About("5", true), "~5"}, {Many(1, "key"), "1 key"}, {Many(1000, "key"), "1,000 keys"},
		{plaintext.Either([]string{"a"}), "a"}, {plaintext.Either([]string{"a", "b", "c"}), "a, b or c"},
		{Duration(-time.Second), "0s"}, {Duration(40 * time.Millisecond), "40ms"}, {Duration(61 * time.Second), "1m1s"},
		{Duration(time.Hour + time.Second), "1h"}, {Duration(50 * time.Hour), "2d2h"},
		{Relative(now.Add(time.Minute), now), "in 1m"}, {Relative(now.Add(-time.Minute), now), "1m ago"},
		{Bytes(8192), "8,192 bytes"}, {Bytes(3 << 30), "3,072 MB"},
		{Rate(0, 0), "0/s"}, {Rate(100, 0), "100/s"}, {Rate(100.0/60, 0), "100/m"}, {Rate(0.5, time.Second), "30/m"}, {Rate(1.0/3600, 0), "1/h"},
		{Rate(2, time.Minute), "120/m"}, {Rate(0.7, 10*time.Second), "7/10s"}, {Rate(10.0/7, 0), "1.429/s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
