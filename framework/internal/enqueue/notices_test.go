package enqueue

import (
	"testing"
	"time"
)

func TestABusyProducerNotifiesLessOften(t *testing.T) {
	for gap, want := range map[time.Duration]int{time.Millisecond: 41, 15 * time.Millisecond: 100, 30 * time.Millisecond: 100} {
		var n Notices
		sent := 0
		for now := time.Hour; now < time.Hour+3*time.Second; now += gap {
			if n.dueAt(now) {
				sent++
			}
		}
		if sent != want {
			t.Errorf("with a call every %s, it sent %d notifications in 3 s, want %d", gap, sent, want)
		}
	}
}
