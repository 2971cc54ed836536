package pace

import (
	"testing"
	"time"
)

var start = time.Unix(1e9, 0)

func TestWokenWorkerOutlastsTheProducersSilence(t *testing.T) {
	p := New(time.Second)
	p.Empty(start, false)
	if wait := p.Next().Sub(start); wait != time.Second {
		t.Fatalf("an idle worker waits %s", wait)
	}
	woken := start.Add(500 * time.Millisecond)
	if p.Hint(woken); p.Next().After(woken) {
		t.Fatal("a hint does not wake an idle worker at once")
	}
	p.Begin(woken)
	p.Partial(woken, time.Millisecond)
	last := woken
	for polls := 0; p.Next().Sub(last) < time.Second; polls++ {
		if polls > 8 {
			t.Fatal("the worker does not go back to idle")
		}
		last = p.Next()
		p.Empty(last, p.Begin(last))
	}
	if polled := last.Sub(woken); polled < BusyNotifyGap {
		t.Errorf("it polled for only %s", polled)
	}
}

func TestHintDoesNotCutAWaitShort(t *testing.T) {
	p := New(time.Second)
	p.Wait(start, time.Minute)
	p.Hint(start)
	p.Expect(start)
	if wait := p.Next().Sub(start); wait != time.Minute {
		t.Errorf("the wait is %s", wait)
	}
}
