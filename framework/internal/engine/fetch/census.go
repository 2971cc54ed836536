package fetch

import (
	"math"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/roster"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// censusKeys is how many keys one statement lists.
	censusKeys = 1000
	// While other keys have turns, a census for missed ones is repeated in at most one part in this many of the time.
	seekShare = 4
	// idleShare takes the place of [plan.HeadShare] for a worker with nothing to do, in a queue whose keys have limits.
	// Only the worker that made room in a key knows of that, and it may have stopped.
	idleShare = 10
)

// census goes through the keys that have messages, a page at a time.
type census struct {
	lines Lines
	task  *loop.Task
	from  int64
}

// page tells a roster of the next keys with messages from a time on. It passes then how many there were, and how long that took.
func (c *census) page(r *roster.Roster, level int, since anchor.Stamp, then func(keys int, took time.Duration)) {
	var heads []statement.Head
	args := statement.Census{Level: int16(level + 1), From: c.from, Since: statement.Timestamptz(since), Limit: censusKeys}
	c.task.Send([]trip.Step{trip.Call(c.lines.Census, args, &heads)}, func(report trip.Report, err error) {
		if err != nil {
			return
		}
		for _, head := range heads {
			r.Found(head.Key, anchor.Position{Due: statement.Stamp(head.Due), ID: head.ID})
		}
		if c.from = math.MinInt64; len(heads) == censusKeys {
			c.from = heads[censusKeys-1].Key
		}
		then(len(heads), report.Received.Sub(report.Sent))
	})
}

// seeker finds the keys that one roster has missed, behind a backlog or for lack of room.
type seeker struct {
	census
	roster  *roster.Roster
	level   int
	loop    *loop.Loop
	since   anchor.Stamp
	seeking bool
	spent   time.Duration // on this census
	rested  time.Time
}

// Turn reads the next page, if the roster has room for it.
func (s *seeker) Turn() {
	if !s.roster.Lacks() || s.roster.Crowded() || !s.task.Ready() {
		return
	}
	if !s.seeking {
		if _, busy := s.roster.Next(); busy && !s.loop.Due(s.rested) {
			return
		}
		s.since, s.seeking = s.roster.Seek()
	}
	s.page(s.roster, s.level, s.since, func(keys int, took time.Duration) {
		if s.spent += took; keys < censusKeys {
			s.roster.Sought()
			s.seeking, s.spent, s.rested = false, 0, s.loop.Now().Add((seekShare-1)*s.spent)
		}
	})
}

// checker goes round all of a shard's keys from the heads of their lines. It is the guarantee that no message is left; the rest are hints.
type checker struct {
	census
	rosters []*roster.Roster // by level
	level   int
	rest    time.Duration // after each round
}

// Turn reads the next page.
func (c *checker) Turn() {
	if !c.task.Ready() {
		return
	}
	r := c.rosters[c.level]
	_, busy := r.Next()
	c.page(r, c.level, anchor.Dawn, func(keys int, took time.Duration) {
		pause := plan.HeadShare * took
		if r.Limited && !busy && keys == censusKeys {
			pause = idleShare * took
		}
		if keys < censusKeys {
			if c.level = (c.level + 1) % len(c.rosters); c.level == 0 {
				pause = max(pause, c.rest)
			}
		}
		c.task.After(pause)
	})
}
