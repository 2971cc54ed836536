package loop

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Route is the way to one shard's rows. A queue without shards has one. Each trip keeps to
// one route, so that it reaches one node of a cluster and a node that is down holds up no other.
type Route struct {
	Number int
	// Failed hears of each trip that fails, if the route is one of several.
	Failed func()

	loop   *Loop
	open   statement.Open
	single *singleFile // nil if it is the only route
	outage time.Time
	// These say that it is one of several, and that its last trip failed, or timed out.
	failing, stalled bool
}

// Routes returns a route for each way to open a trip. That is nil for a queue without shards.
func (l *Loop) Routes(opens ...statement.Open) []*Route {
	var single *singleFile
	if len(opens) > 1 {
		single = new(singleFile)
	}
	routes := make([]*Route, len(opens))
	for i, open := range opens {
		routes[i] = &Route{Number: i, Failed: func() {}, loop: l, open: open, single: single}
	}
	return routes
}

// Loop is the loop that it belongs to.
func (r *Route) Loop() *Loop { return r.loop }

// Task returns a task whose trips take this route.
func (r *Route) Task(p Purpose) *Task {
	t := r.loop.Task(p)
	t.route, t.kind.Open, t.kind.Route = r, r.open, &r.Number
	return t
}

// Failing reports whether it is one of several, and its last trip failed.
func (r *Route) Failing() bool { return r.failing }

// Down reports whether a trip that failed with err would hold up the other routes if it were tried again.
func (r *Route) Down(err error) bool { return r.stalled || r.failing && trip.Outage(err) }

// SinceOutage is the time since its rows were last out of reach.
func (r *Route) SinceOutage() time.Duration { return r.loop.now.Sub(r.outage) }

// pass starts a trip, which is to call arrived when it has ended.
func (r *Route) pass(start func(arrived func(error))) {
	switch {
	case r == nil:
		start(func(error) {})
	case r.stalled:
		r.single.join(func() {
			start(func(err error) {
				r.arrived(err)
				r.single.leave()
			})
		})
	default:
		start(r.arrived)
	}
}

func (r *Route) arrived(err error) {
	if err != nil && trip.Outage(err) {
		r.outage = r.loop.now
	}
	if r.failing = err != nil && r.single != nil; r.failing {
		r.Failed()
	}
	r.stalled = r.failing && trip.TimedOut(err)
}

// singleFile has the trips of stalled routes take turns, or they could hold every connection.
type singleFile struct{ starts []func() }

func (f *singleFile) join(start func()) {
	if f.starts = append(f.starts, start); len(f.starts) == 1 {
		start()
	}
}

func (f *singleFile) leave() {
	if f.starts = f.starts[1:]; len(f.starts) > 0 {
		f.starts[0]()
	}
}

// Cargo is steps that one part adds to another's trip, and what it does when that has ended.
type Cargo struct {
	Steps []trip.Step
	Then  func(error) // nil for nothing
}

// Arrived calls Then.
func (c Cargo) Arrived(err error) {
	if c.Then != nil {
		c.Then(err)
	}
}
