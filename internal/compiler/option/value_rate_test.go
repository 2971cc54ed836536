package option

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

// rates maps text to its value, which is zero if it is refused.
var rates = map[string]model.Rate{
	"20/s": {Count: 20, Per: time.Second}, "100/m": {Count: 100, Per: time.Minute}, "5/10s": {Count: 5, Per: 10 * time.Second},
	"1000 / hour": {Count: 1000, Per: time.Hour}, "1000/ms": {Count: 1000, Per: time.Millisecond}, "2.0/1h30m": {Count: 2, Per: 90 * time.Minute},
	"": {}, "20": {}, "20/": {}, "/s": {}, "0/s": {}, "-1/s": {}, "0.5/s": {}, ".25/d": {}, "1/M": {}, "1/0s": {}, "1/s/s": {}, "1/366d": {},
	"1000001/s": {}, "1001/ms": {}, "1000000001/w": {}, "18446744073709551617/s": {}, "0.000000000000000000001/s": {},
}

func TestRate(t *testing.T) {
	for text, want := range rates {
		if got, err := rate(text); got != want || (err != nil) != (want.Count == 0) {
			t.Errorf("%q gives %v and the error %v; want %v", text, got, err, want)
		}
	}
}

var advised = regexp.MustCompile(`as in '(.*)'`)

func FuzzRate(f *testing.F) {
	for text := range rates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := rate(text)
		if err != nil {
			if advice := advised.FindStringSubmatch(err.Error()); advice != nil {
				if _, err := rate(advice[1]); err != nil {
					t.Errorf("%q is told to be %q, which gives %v", text, advice[1], err)
				}
			}
			return
		}
		if r.Count < 1 || int64(r.Count)*1000 > mostPerSecond*r.Per.Milliseconds() {
			t.Errorf("%q gives %+v", text, r)
		}
		if again, err := rate(fmt.Sprintf("%d/%s", r.Count, spell(r.Per))); again != r {
			t.Errorf("%q gives %v, but spelt out gives %v, %v", text, r, again, err)
		}
	})
}
