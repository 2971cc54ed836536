package record

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// stuckWait is the time between tries at outcomes that cannot be stored in any form.
	stuckWait = time.Second
	// lesserBatch is the most outcomes that wait to be tried in another form.
	lesserBatch = 32
)

// refusals holds the outcomes of writes that failed, and singles out the one at fault while the others go on beside it.
type refusals struct {
	recorder *Recorder
	policy   outcome.Policy
	task     *loop.Task
	sieve    sieve.Sieve[*refusal]
	lesser   []*refusal // with the outcomes to try in place of those refused
	stuck    []*refusal
	stuckAt  time.Time
}

type refusal struct {
	*ledger.Message
	intended outcome.Outcome
	logged   bool
}

func newRefusals(r *Recorder, route *loop.Route, policy outcome.Policy) *refusals {
	return &refusals{recorder: r, policy: policy, task: route.Task(loop.Purpose{Name: "record, in parts", Lasting: true, Silent: true})}
}

func (r *refusals) add(messages []*ledger.Message) {
	batch := make([]*refusal, len(messages))
	for i, m := range messages {
		batch[i] = &refusal{Message: m, intended: m.Outcome}
	}
	r.sieve.Add(batch...)
}

func (r *refusals) Turn() {
	l := r.recorder.loop
	if len(r.stuck) > 0 && l.Due(r.stuckAt) {
		for _, m := range r.stuck {
			r.sieve.Add(m)
		}
		r.stuck = nil
	}
	// They wait for company, as a fault in the follow-ups' table has every outcome refused.
	if len(r.lesser) >= lesserBatch || r.sieve.Len() == 0 && !r.task.Busy() {
		r.sieve.Push(r.lesser...)
		r.lesser = nil
	}
	if r.sieve.Len() == 0 || !r.task.Ready() {
		return
	}
	batch := r.sieve.Next()
	messages := make([]*ledger.Message, len(batch))
	for i, m := range batch {
		messages[i] = m.Message
	}
	w := r.recorder.store.write(messages)
	r.task.Send(w.steps, func(_ trip.Report, err error) {
		if err != nil {
			w.failed(err)
			r.failed(batch, err)
			return
		}
		r.recorder.written(w, ledger.StoredApart)
		for _, m := range batch {
			if m.Outcome != m.intended && m.State() == ledger.Gone {
				m.Log(l.Lasting, l.Log, m.Outcome)
			}
		}
	})
}

func (r *refusals) failed(batch []*refusal, err error) {
	m, l := batch[0], r.recorder.loop
	switch r.sieve.Failed(batch, err) {
	case sieve.Passing:
		r.sieve.Add(batch...)
	case sieve.Halved:
		r.task.After(0)
	case sieve.Refused:
		if lesser, ok := r.policy.Refused(m.Outcome, err); ok {
			m.Outcome, r.lesser = lesser, append(r.lesser, m)
			r.task.After(0)
			return
		}
		fallthrough
	case sieve.Blocked:
		if !m.logged {
			l.Log.Error("qgen: cannot store a message's outcome; trying again", "id", m.ID, "error", err)
		}
		if len(r.stuck) == 0 {
			r.stuckAt = l.Now().Add(stuckWait)
		}
		m.Outcome, m.logged, r.stuck = m.intended, true, append(r.stuck, m)
	}
}
