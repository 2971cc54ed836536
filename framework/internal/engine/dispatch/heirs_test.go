package dispatch

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/store/bucket"
)

func TestNoCallPaysAheadForThePlaceOfAHandlerThatIsOverdue(t *testing.T) {
	const usual = heirLife / 10
	now := time.Now()
	for held, want := range map[time.Duration]int{0: 10, 2 * usual: 10, time.Second: 0} {
		running := []*permit{{buckets: []bucket.ID{{Name: "provider"}}, bucketsName: "provider", since: now.Add(-held)}}
		if got := new(heirs).wanted(running, usual, now)["provider"]; got != want {
			t.Errorf("a place held for %v has %d heirs, want %d", held, got, want)
		}
	}
}
