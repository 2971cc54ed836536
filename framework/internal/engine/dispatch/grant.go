package dispatch

import (
	"cmp"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

const (
	// A grant is renewed at least this often, which is how other workers are noticed.
	grantEvery = time.Second
	// grantSettling takes its place while slots are changing hands.
	grantSettling = 200 * time.Millisecond
)

// GlobalConcurrency is the option global_concurrency.
type GlobalConcurrency struct {
	Total int // as declared; the statement knows of one that is stored
	Lease time.Duration
	// Wanted reports whether the worker has a use for slots.
	Wanted func() bool

	// Lock comes before Grant, and Leave gives a worker's grant up.
	Lock  trip.Step
	Grant statement.Func[gen.GrantSlotsParams, []gen.GrantSlotsRow]
	Leave func(worker int64) trip.Step
}

// AddGlobalConcurrency limits the chain's slots to the worker's grant. That has to take turns of its own, also while the chain is closed.
func AddGlobalConcurrency(c *Chain, settings GlobalConcurrency) *Grant {
	g := &Grant{
		settings: settings, chain: c, worker: c.Loop.Rand.Int64(),
		task: c.Loop.Task(loop.Purpose{Name: "grant", Lane: trip.Urgent, Lasting: true, Vital: true}),
	}
	c.wait()
	c.capacity = func() int { return min(g.allowed, c.Slots) }
	return g
}

// Grant is this worker's part of the queue's global concurrency. Until it
// expires, the database's row is never below the handlers that are running or
// that allowed lets start: allowed drops before a write, and rises after one.
type Grant struct {
	settings GlobalConcurrency
	chain    *Chain
	task     *loop.Task
	worker   int64
	allowed  int
	share    int // what it should come to
	expires  time.Time
	left     bool
}

// Turn keeps the grant, and moves it towards the worker's share.
func (g *Grant) Turn() {
	c := g.chain
	if !g.left && !g.expires.IsZero() && c.Loop.Due(c.Ledger.GiveUpAt(g.expires)) {
		// The handlers stop before other workers can take their slots.
		if g.allowed, g.expires = 0, (time.Time{}); c.Ledger.InterruptAll() > 0 {
			c.Loop.Log.Warn("qgen: cannot keep the grant of global concurrency; cancelling the handlers")
		}
	}
	if g.left || !g.task.Ready() {
		return
	}
	wanted := 0
	if g.settings.Wanted() {
		wanted = c.Slots
	}
	g.share = min(g.share, wanted)
	g.allowed = min(g.allowed, g.share)
	args := gen.GrantSlotsParams{
		Worker: g.worker, Lifetime: g.settings.Lease, Total: int32(g.settings.Total),
		Ask: int32(max(g.share, c.Ledger.Calls(ledger.Running))), Wanted: int32(wanted),
	}
	var rows []gen.GrantSlotsRow
	g.task.Send([]trip.Step{g.settings.Lock, trip.Call(g.settings.Grant, args, &rows)}, func(report trip.Report, err error) {
		if err == nil {
			g.granted(rows, report.Sent)
		}
	})
}

func (g *Grant) granted(rows []gen.GrantSlotsRow, sent time.Time) {
	total, granted, others, claimants := 0, 0, 0, make([]limit.Claimant, len(rows))
	for i, row := range rows {
		if claimants[i] = (limit.Claimant{Worker: row.Worker, Wanted: int(row.Wanted)}); row.Worker == g.worker {
			total, granted = cmp.Or(int(row.Total), g.settings.Total), int(row.Granted)
		} else {
			others += int(row.Granted)
		}
	}
	granted = max(0, min(granted, total-others)) // the grants exceed a total that has just been lowered
	share, wait := limit.Share(total, g.worker, claimants), min(grantEvery, g.settings.Lease/4)
	if share != g.share {
		wait = 0
	} else if share != granted {
		wait = min(wait, grantSettling)
	}
	g.share, g.allowed, g.expires = share, min(share, granted), sent.Add(g.settings.Lease)
	g.task.After(wait)
}

// Leave frees the worker's share at once, and reports whether that has been tried. Otherwise it expires.
func (g *Grant) Leave() (tried bool) {
	if tried, g.left = g.left, true; !tried {
		g.task.Send([]trip.Step{g.settings.Leave(g.worker)}, func(trip.Report, error) {})
	}
	return tried
}
