package dispatch

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

var reserving = loop.Purpose{Name: "reserve", Lane: trip.Prompt, Lasting: true, Vital: true}

// Rate is the option rate.
type Rate struct {
	PerSecond float64
	// Horizon is how far ahead start times are reserved. A message is held for at most twice as long.
	Horizon time.Duration

	// Ensure makes the queue's row, Throttle brakes it, and Reserve takes start times from it.
	Ensure   trip.Step
	Throttle func(pause time.Duration) trip.Step
	Reserve  statement.Func[gen.ReserveParams, []gen.ReserveRow]
}

// AddRate spaces out the starts. Start times are kept apart from messages, so one that is cancelled passes its time on.
func AddRate(c *Chain, settings Rate) {
	r := &rate{Rate: settings, chain: c, task: c.Loop.Task(reserving), starts: limit.NewRate(settings.PerSecond)}
	c.wait()
	c.pacer = r
	c.Ledger.OnSettle(func(m *ledger.Message) {
		if m.Outcome.Brake { // it stops this worker's starts at once, and has the others' stopped
			r.starts.Void()
			r.pause = max(r.pause, m.Outcome.Delay)
		}
	})
}

// Probe reserves nothing, and shows whether the privileges fit.
func (r Rate) Probe() []trip.Step {
	return []trip.Step{r.Ensure, trip.Call(r.Reserve, gen.ReserveParams{Declared: r.PerSecond}, new([]gen.ReserveRow))}
}

type rate struct {
	Rate
	chain    *Chain
	task     *loop.Task
	starts   *limit.Rate
	exists   bool          // the queue's row
	pause    time.Duration // that a handler asked for, and is yet to be stored
	received time.Time     // when the last receive began
}

func (r *rate) startOf(ahead, n int) (time.Time, bool) { return r.starts.Start(ahead, n) }

func (r *rate) ready(n int) bool {
	r.starts.Expire(r.chain.Loop.Now())
	at, ok := r.starts.Start(0, n)
	return ok && r.chain.Loop.Due(at)
}

func (r *rate) use(n int) { r.starts.Take(n) }

func (r *rate) limit(free int) int {
	c := r.chain
	if r.starts.Blocked(c.Loop.Now()) {
		return 0
	}
	stretches := 2 + int(2*(c.lead.total()+time.Duration(c.lead.receiveWait))/limit.Stretch)
	return min(free, stretches*max(r.starts.PerStretch(), c.size)-c.Ledger.Unstarted()-c.Ledger.Count(ledger.Leased))
}

// worth keeps a queue whose slots come free one by one from receiving them one by one.
func (r *rate) worth(free int) bool {
	enough := min(r.starts.PerStretch(), (r.chain.atOnce()+3)/4)
	return free >= enough || r.chain.Loop.Due(r.received.Add(2*limit.Spacing))
}

func (r *rate) receiving() { r.received = r.chain.Loop.Now() }

// Turn gets start times for the calls that wait, and learns of changes to the rate.
func (r *rate) Turn() {
	if !r.task.Ready() {
		return
	}
	c, now := r.chain, r.chain.Loop.Now()
	r.starts.Expire(now)
	waiting, first, lead := c.Ledger.Unstarted(), c.first(), c.lead.total()
	if at, ok := r.starts.Due(waiting, first, lead); r.pause == 0 && (!ok || !c.Loop.Due(at)) {
		return
	}
	args := gen.ReserveParams{
		Declared: r.PerSecond, Lead: lead, Horizon: r.Horizon + lead, Stretch: limit.Stretch,
		Wanted: int32(r.starts.Ask(now, waiting, first, lead)), Needed: int32(first),
	}
	var steps []trip.Step
	if !r.exists {
		steps = append(steps, r.Ensure)
	}
	pause := r.pause
	if r.pause = 0; pause > 0 {
		steps = append(steps, r.Throttle(pause))
	}
	var rows []gen.ReserveRow
	r.task.Send(append(steps, trip.Call(r.Reserve, args, &rows)), func(report trip.Report, err error) {
		if r.exists = err == nil && len(rows) > 0; r.exists {
			r.reserved(rows[0], args.Horizon, report)
			return
		}
		if r.pause = max(r.pause, pause); err == nil {
			r.task.After(backoff.Outage.Min)
		}
	})
}

func (r *rate) reserved(row gen.ReserveRow, horizon time.Duration, report trip.Report) {
	c, now := r.chain, r.chain.Loop.Now()
	c.lead.observeClock(report)
	got := limit.Reservation{Epoch: row.Epoch, First: c.lead.local(row.FirstAt), PerSecond: row.PerSecond, Starts: int(row.Starts)}
	if within := got.First.Add(-horizon); got.Starts == 0 && within.After(now) {
		got.Blocked = within
	}
	if r.starts.Add(got); r.pause > 0 {
		r.starts.Void()
	}
	if r.starts.Blocked(now.Add(r.Horizon)) {
		c.giveBack(func(m *ledger.Message) bool {
			return m.State() == ledger.Leased || c.Ledger.Unstarted() > r.starts.InHand()
		})
	}
}
