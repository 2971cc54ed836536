package enqueue

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
)

// Notices spaces out a producer's notifications for one queue. NOTIFY makes
// commits take turns, and a woken worker goes on polling for a while anyway.
type Notices struct {
	next, last atomic.Int64 // since started
	calls      atomic.Int64 // since the last
	shards     sync.Map     // a *Notices for each value
}

var started = time.Now()

// Due reports whether to send a notification now.
func (n *Notices) Due() bool { return n != nil && n.dueAt(time.Since(started)) }

func (n *Notices) dueAt(now time.Duration) bool {
	n.calls.Add(1)
	if next := n.next.Load(); int64(now) < next || !n.next.CompareAndSwap(next, int64(now+pace.NotifyGap)) {
		return false
	}
	if pace.Busy(n.calls.Swap(0), now-time.Duration(n.last.Swap(int64(now)))) {
		n.next.Store(int64(now + pace.BusyNotifyGap))
	}
	return true
}
