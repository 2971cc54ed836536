package fetch

import (
	"errors"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/roster"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// drawer fills a fair queue's free slots from the keys whose turn it is, in whichever shard those are.
type drawer struct {
	fetcher *Fetcher
	shards  []*fairShard
	// planner has no anchors. It gives the draws their wave, their size and their backoff.
	planner          *plan.Planner
	eras             *eras
	limited, ordered bool
	// freed holds the keys whose outcomes have just been stored.
	freed []freedKey
	// drawing counts the draws in flight by level.
	drawing [16]int
	first   bool // the next draw goes before the receives
}

type freedKey struct {
	shard *fairShard
	key   int64
}

func (d *drawer) passedOver()      { d.first = true }
func (d *drawer) owed() bool       { return d.first }
func (d *drawer) reserved() int    { return -d.planner.Unreserved(0) }
func (d *drawer) width() int       { return d.planner.Width() }
func (d *drawer) resize(slots int) { d.planner.Resize(slots) }

func (d *drawer) pending() bool {
	s, _ := d.next()
	return s != nil || d.reserved() > 0 && d.planner.Flowing()
}

// next finds the roster whose turn it is, or gives nil.
func (d *drawer) next() (next *fairShard, level int) {
	for level := range d.shards[0].rosters {
		least := 0.0
		for _, s := range d.shards {
			if pass, ok := s.rosters[level].Next(); ok && !s.Route.Failing() && (next == nil || pass < least) {
				next, least = s, pass
			}
		}
		// A lower level must not overtake a draw, and take the room in a key that was meant for that.
		if next != nil || d.limited && d.drawing[level] > 0 {
			return next, level
		}
	}
	return nil, 0
}

func (d *drawer) turn() {
	f, l := d.fetcher, d.fetcher.intake.Loop
	d.wakeFreed(nil, 0, nil)
	for {
		s, level := d.next()
		if s == nil {
			return
		}
		d.planner.Pace.Urge()
		free := f.spread.Unreserved(f.free()) + d.reserved()
		if at, ok := d.planner.Due(free); !ok || !l.Due(at) || !f.room.Worth(d.planner.Unreserved(free)) {
			return
		}
		if len(d.shards) > 1 { // a node that has frozen keeps a draw's slots for seconds
			free = min(free, d.reserved()+d.planner.Share())
		}
		f.room.Receiving()
		f.begun, d.first = f.begun+1, false
		p := d.planner.Begin(l.Now(), free)
		if turns := s.rosters[level].Begin(p.Limit, d.eras.closed); s.blind {
			d.admit(s, level, p, turns)
		} else {
			d.draw(s, level, p, turns)
		}
		f.intake.Tally.WidestWave = max(f.intake.Tally.WidestWave, int64(d.width()))
	}
}

// wakeFreed wakes the freed keys, but for those that a draw has got to after their outcomes.
func (d *drawer) wakeFreed(drawn *fairShard, level int, reached []roster.Ask) {
	if len(d.freed) == 0 {
		return
	}
	asked := make(map[int64]bool, len(reached))
	for i := range reached {
		asked[reached[i].Key] = true
	}
	for _, freed := range d.freed {
		for at, r := range freed.shard.rosters {
			if freed.shard != drawn || at != level || !asked[freed.key] {
				r.Wake(freed.key)
			}
		}
	}
	d.freed = d.freed[:0]
}

func (d *drawer) arguments(s *fairShard, level int, turns *roster.Draw) statement.Draw {
	in := d.fetcher.intake
	args := statement.Draw{Level: int16(level + 1), Limit: int32(turns.Limit), Token: NewToken(in.Loop), Lease: in.Lease, Expected: statement.Timestamptz(s.expected(in.Loop.Now()))}
	for i := range turns.Asks {
		ask := &turns.Asks[i]
		if args.Keys, args.FromIDs = append(args.Keys, ask.Key), append(args.FromIDs, ask.From.ID); !d.ordered {
			args.Counts, args.FromDues = append(args.Counts, int32(ask.Count)), append(args.FromDues, statement.Timestamptz(ask.From.Due))
		}
		if d.limited {
			args.PerKeys, args.Floors = append(args.PerKeys, int32(ask.Room)), append(args.Floors, statement.Timestamptz(ask.Floor))
		}
	}
	return args
}

func (d *drawer) draw(s *fairShard, level int, p *plan.Receive, turns *roster.Draw) {
	l, args := s.Route.Loop(), d.arguments(s, level, turns)
	ride := s.Ride(d.planner.Failing())
	carried := ride
	carried.Steps = slices.Concat(ride.Steps, s.gates(turns))
	carried.Then = func(err error) {
		d.wakeFreed(nil, 0, nil) // so that what is freed next was freed by this trip
		ride.Arrived(err)
	}
	got := &receipt{args: statement.Lease{Token: args.Token}}
	d.drawing[level]++
	s.send(s.drawing, got, carried, trip.Call(s.Draw, args, &got.rows), nil, func(err error) {
		if d.drawing[level]--; err != nil {
			d.failed(s, level, p, turns, args.Token, err)
			return
		}
		if got.report.Snapshot.Clock < statement.Stamp(args.Expected) {
			s.distrust()
		}
		s.clock, s.readAt = got.report.Snapshot.Clock, got.report.Received
		result := plan.Result{Snapshot: got.report.Snapshot, Locked: len(got.rows), Leased: len(got.rows), Bytes: got.meter.Total, Oldest: anchor.Dusk}
		for _, row := range got.rows {
			turns.Took(int(row.Drawn.Nth)-1, anchor.Position{Due: row.Drawn.WasDue, ID: row.ID}, row.Drawn.Floor)
			result.Oldest = min(result.Oldest, row.Drawn.WasDue)
		}
		d.wakeFreed(s, level, s.rosters[level].Finish(turns, d.eras.present))
		if len(got.rows) > 0 {
			d.drew(s)
		}
		if got.kept {
			d.planner.Finish(l.Now(), p, result)
		} else {
			d.planner.Abort(l.Now(), p, l.Rand.Uint64())
		}
	})
}

// drew keeps the other parts awake. Sweeps look only behind the ordinary anchor, so that has to follow the draws.
func (d *drawer) drew(s *fairShard) {
	now := s.Route.Loop().Now()
	for _, other := range d.shards {
		other.scout.drawn = true
	}
	if d.eras.wanted = d.ordered; now.Sub(s.advanced) >= plan.SweepEvery {
		s.advanced = now
		s.Planner.Pace.Urge()
		s.Sweeps.NoLaterThan(now.Add(plan.SweepEvery))
	}
}

func (d *drawer) failed(s *fairShard, level int, p *plan.Receive, turns *roster.Draw, token int64, err error) {
	l := s.Route.Loop()
	s.rosters[level].Abort(turns)
	d.planner.Abort(l.Now(), p, l.Rand.Uint64())
	tooLarge := errors.Is(err, trip.ErrOverBudget)
	if s.blind = cannotRead(err) || trip.TimedOut(err) && trip.InDoubt(err); cannotRead(err) || tooLarge {
		d.planner.Shrink()
	}
	if trip.Outage(err) { // the next reply may come from another server
		s.distrust()
	}
	if tooLarge || trip.InDoubt(err) { // it may have committed, and sweeps give its messages back
		s.disown(token)
		s.Planner.Pace.Hint(l.Now())
	}
}

// admit takes the place of a draw, and reads no message. Ordinary receives then lease those, and find the one that cannot be read.
func (d *drawer) admit(s *fairShard, level int, p *plan.Receive, turns *roster.Draw) {
	l := s.Route.Loop()
	s.blind = false
	s.drawing.Send(append(s.gates(turns), trip.Call(s.Admit, d.arguments(s, level, turns), new(int64))), func(report trip.Report, err error) {
		s.rosters[level].Abort(turns)
		if s.Planner.Pace.Hint(l.Now()); err == nil {
			d.planner.Finish(l.Now(), p, plan.Result{Snapshot: report.Snapshot})
		} else {
			d.planner.Abort(l.Now(), p, l.Rand.Uint64())
		}
	})
}
