package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// promise is one of those in docs/guarantees.md.
type promise string

const (
	notLost     promise = "nothing is lost"
	noRepeat    promise = "a message runs again only after a failure or a lost lease"
	oneAtATime  promise = "a message runs in one place at a time"
	oneEffect   promise = "a transactional handler's writes commit once"
	atMostOnce  promise = "an at-most-once handler starts once"
	limitsHold  promise = "limits hold"
	orderHolds  promise = "order holds"
	groupsFire  promise = "a group fires once, after its last member"
	followsUp   promise = "each end has its follow-up"
	workResumes promise = "work resumes unaided"
	noHarm      promise = "one message never fails another"
	freeDeploys promise = "a deploy costs no attempt"
)

// run is one start of a handler on one message.
type run struct {
	*message
	worker       *worker
	call         *ledger.Call
	attempt      int
	began, ended time.Time
	// These say how it returned.
	succeeded, declined bool
}

// counts reports whether a run is under way, and its process has been able to stop it.
func (r *run) counts() bool { return r.ended.IsZero() && !r.worker.Dead() && !r.frozen() }

// frozen reports whether its process has frozen since the engine started it. No queue can keep such a run from going on.
func (r *run) frozen() bool { return !r.worker.frozenAt.Before(r.call.Began) }

// judge holds the history of the handlers against the promises. It knows nothing of how the engine works.
type judge struct {
	*simulation
	runs      []*run
	byMessage map[*message][]*run
	cancelled map[*message]bool // by an operator
	fired     map[int64]int
	broken    map[promise]string
}

func (j *judge) breach(p promise, format string, args ...any) {
	if j.broken[p] == "" {
		j.broken[p] = fmt.Sprintf("at %s: ", j.world.Now().Sub(j.began)) + fmt.Sprintf(format, args...)
	}
}

func (j *judge) started(w *worker, m *ledger.Message) *run {
	r := &run{message: j.table.messages[m.ID-1], worker: w, call: m.Call(), attempt: m.Attempt, began: j.world.Now()}
	j.log.Debug("started", "id", r.id, "worker", w.number, "attempt", r.attempt)
	if r.unwanted {
		j.breach(notLost, "message %d ran against its condition", r.id)
	}
	for _, earlier := range j.byMessage[r.message] {
		switch {
		case j.Delivery == engine.AtMostOnce && !earlier.declined:
			j.breach(atMostOnce, "message %d started again", r.id)
		case earlier.counts() && !r.frozen():
			j.breach(oneAtATime, "message %d is running on workers %d and %d", r.id, earlier.worker.number, w.number)
		case earlier.succeeded && j.faults&^harmless == 0 && j.Delivery != engine.Transactional:
			j.breach(noRepeat, "message %d ran again after its success", r.id)
		}
	}
	if j.runs, j.byMessage[r.message] = append(j.runs, r), append(j.byMessage[r.message], r); !r.frozen() {
		j.checkLimits(r)
		j.checkOrder(r)
		j.checkCap(w)
		if j.LimitedBy != "" {
			j.checkShared(r)
		}
	}
	return r
}

func (j *judge) checkLimits(r *run) {
	calls, ofKey, starts, startsOfKey := map[*ledger.Call]bool{}, 0, 0, 0
	for _, other := range j.runs {
		if other.counts() {
			if calls[other.call] = true; other.key == r.key {
				ofKey++
			}
		}
		if r.began.Sub(other.began) < time.Second && !other.frozen() {
			if starts++; other.key == r.key {
				startsOfKey++
			}
		}
	}
	exceeds := func(n, most int) bool { return most > 0 && n > most }
	if exceeds(len(calls), j.GlobalConcurrency) || exceeds(ofKey, j.PerKey) {
		j.breach(limitsHold, "message %d is one of %d calls, %d of them of its key", r.id, len(calls), ofKey)
	}
	// A start can be a little late, and a batch starts at the time of its first message.
	if slack := 2 + j.Batch; j.RateCount > 0 && starts > j.RateCount*11/10+slack || j.KeyRateCount > 0 && startsOfKey > j.KeyRateCount*11/10+slack {
		j.breach(limitsHold, "message %d is start %d in a second, and %d of its key", r.id, starts, startsOfKey)
	}
}

func (j *judge) checkOrder(r *run) {
	for _, m := range j.table.messages[:r.id-1] {
		if j.PerKey == 1 && m.key == r.key && m.committed <= r.inserted && queued(m.now) {
			j.breach(orderHolds, "message %d started before %d had ended", r.id, m.id)
		}
	}
}

// returned gives what the handler says of a message.
func (j *judge) returned(r *run, interrupted error) error {
	r.ended = j.world.Now()
	declines := 0
	for _, earlier := range j.byMessage[r.message] {
		if earlier.declined {
			declines++
		}
	}
	switch {
	case interrupted != nil:
		return interrupted
	case r.hopeless:
		return &outcome.Request{Kind: outcome.Fail}
	case declines < r.declines:
		r.declined = true
		return &outcome.Request{Kind: outcome.RetryAfter}
	}
	r.succeeded = true
	return nil
}

func (j *judge) groupFired(group int64) {
	j.fired[group]++
	for _, m := range j.table.messages {
		if m.group == group && m.now != nil && queued(m.now) {
			j.breach(groupsFire, "group %d fired before message %d had ended", group, m.id)
		}
	}
}

// finish judges what became of each message.
func (j *judge) finish() {
	for _, m := range j.table.messages {
		runs := j.byMessage[m]
		if m.now == nil {
			if len(runs) > 0 {
				j.breach(notLost, "message %d ran, and was never committed", m.id)
			}
			continue
		}
		j.checkFate(m, runs)
		if want := map[bool]int{true: 1}[m.now.state == outcome.Done]; j.Delivery == engine.Transactional && m.effects != want {
			j.breach(oneEffect, "message %d is %s, with %d effects", m.id, m.now.state, m.effects)
		}
		// One that goes from unknown to done has two.
		if j.OnFinish != "" && !m.refused && !queued(m.now) && (m.followUps == 0 || m.followUps > 1 && j.Delivery != engine.AtMostOnce) {
			j.breach(followsUp, "message %d has %d follow-ups", m.id, m.followUps)
		}
		if m.group != 0 && j.fired[m.group] != 1 {
			j.breach(groupsFire, "group %d fired %d times", m.group, j.fired[m.group])
		}
		if j.faults == deploys && j.Batch == 0 && m.now.state == outcome.Done && int(m.now.attempt) != m.declines+1 {
			j.breach(freeDeploys, "message %d used %d attempts", m.id, m.now.attempt)
		}
		if j.faults == crashes && len(runs) > 1 && runs[0].ended.IsZero() && j.unlimited() && runs[1].attempt == 2 {
			if took := runs[1].began.Sub(j.diedAt[runs[0].worker]); took > j.Lease+2*time.Second {
				j.breach(workResumes, "message %d ran again %s after its worker died", m.id, took)
			}
		}
	}
}

func (j *judge) checkFate(m *message, runs []*run) {
	switch state := m.now.state; state {
	case outcome.Queued:
		j.breach(workResumes, "message %d is still queued: %+v", m.id, *m.now)
	case outcome.Done:
		if !slices.ContainsFunc(runs, func(r *run) bool { return r.succeeded }) {
			j.breach(notLost, "message %d is done, and never succeeded", m.id)
		}
	case outcome.Dead:
		if !m.hopeless && !m.poison && !m.refused {
			j.breach(noHarm, "message %d is dead after %d runs", m.id, len(runs))
		}
	case outcome.Unknown:
		if j.Delivery != engine.AtMostOnce || j.faults&^harmless == 0 && !m.refused && !j.cancelled[m] && j.faults&deploys == 0 {
			j.breach(notLost, "message %d is unknown", m.id)
		}
	case outcome.Cancelled:
		if !m.unwanted && !j.cancelled[m] {
			j.breach(notLost, "message %d is cancelled", m.id)
		}
	}
}
