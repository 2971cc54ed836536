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
	// lesserEvery is how many of those tries go by before the lesser forms are tried again. A fault that refuses
	// every write could end between two forms, and leave a success dead that could have been stored.
	lesserEvery = 10
)

// refusals holds the outcomes of writes that failed, and singles out the one at fault while the others go on beside it.
type refusals struct {
	recorder *Recorder
	policy   outcome.Policy
	task     *loop.Task
	sieve    sieve.Sieve[*refusal]
	stuck    []*refusal
	stuckAt  time.Time
}

type refusal struct {
	*ledger.Message
	intended outcome.Outcome
	rounds   int // that have ended with it stuck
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
			r.failed(batch, err, w.failed(err))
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

func (r *refusals) failed(batch []*refusal, err error, quoted bool) {
	m := batch[0]
	if quoted { // which may be all that they need
		for _, m := range batch {
			m.intended.Error = inASCII(m.intended.Error)
		}
		r.retry(batch...)
		return
	}
	switch r.sieve.Failed(batch, err) {
	case sieve.Passing:
		m.Outcome = m.intended // only a message that is alone has another
		r.sieve.Add(batch...)
	case sieve.Halved:
		r.task.After(0)
	case sieve.Refused:
		if lesser, ok := r.policy.Refused(m.Outcome, err); ok && m.rounds%lesserEvery == 0 {
			m.Outcome = lesser
			r.retry(m)
			return
		}
		r.setAside(m, err)
	case sieve.Blocked:
		r.setAside(m, err)
	}
}

// retry has a batch go again at once.
func (r *refusals) retry(batch ...*refusal) {
	r.sieve.Push(batch...)
	r.task.After(0)
}

func (r *refusals) setAside(m *refusal, err error) {
	l := r.recorder.loop
	if m.rounds == 0 {
		l.Log.Error("qgen: cannot store a message's outcome; trying again", "id", m.ID, "error", err)
	}
	if len(r.stuck) == 0 {
		r.stuckAt = l.Now().Add(stuckWait)
	}
	m.Outcome, m.rounds, r.stuck = m.intended, m.rounds+1, append(r.stuck, m)
}
