package ui

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	// watchField is in a form whose visitor will watch the action. It has the number of messages expected, or zero.
	watchField = "watch"
	// An action that takes longer than quickTask gets a page of its own, which is kept for taskMemory after its end.
	quickTask, taskMemory = 2 * time.Second, time.Hour
	// stopWait is how long a task has to finish its chunk once it is told to stop.
	stopWait = 5 * time.Second
)

// tasks are the actions on many messages that go on after their requests.
type tasks struct {
	mu   sync.Mutex // guards byID, and the progress of each
	byID map[string]*task
}

type task struct {
	id       string
	queue    queueKey
	action   admin.Action
	expected int64
	next     string // see [outcome]
	cancel   context.CancelFunc
	over     chan struct{}

	progress progress
}

type progress struct {
	tally    admin.Tally
	stopping bool
	err      error
	ended    time.Time
}

func (ts *tasks) update(t *task, do func(*progress)) progress {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	do(&t.progress)
	return t.progress
}

func (ts *tasks) look(t *task) progress { return ts.update(t, func(*progress) {}) }

func (ts *tasks) add(t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byID == nil {
		ts.byID = map[string]*task{}
	}
	maps.DeleteFunc(ts.byID, func(_ string, old *task) bool {
		return !old.progress.ended.IsZero() && time.Since(old.progress.ended) > taskMemory
	})
	ts.byID[t.id] = t
}

func (ts *tasks) find(id string) (*task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byID[id]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w: the action ended over an hour ago, or another process of the dashboard began it; what it has done stays done", errNoPage)
}

// running returns links to the tasks of a queue that have not ended.
func (ts *tasks) running(queue queueKey, address string) (links []link) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.byID {
		if t.queue == queue && t.progress.ended.IsZero() {
			links = append(links, link{Text: string(t.action), URL: t.at(address)})
		}
	}
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.URL, b.URL) })
	return links
}

func (t *task) at(queue string) string { return queue + "/task/" + t.id }

func (t *task) report(tally admin.Tally) notice {
	return report(t.action, prose.Many(tally.Changed, "message"), tally)
}

func (t *task) outcome(tally admin.Tally, err error) (outcome, error) {
	if err != nil && tally.Changed > 0 {
		err = partlyDoneError{err, t.report(tally).Text}
	}
	return outcome{notice: t.report(tally), next: t.next}, err
}

func (s *server) startTask(t *task, q *admin.Queue, selected *admin.Selection) (outcome, error) {
	ctx, cancel := context.WithCancel(context.Background())
	t.id, t.cancel, t.over = rand.Text(), cancel, make(chan struct{})
	s.tasks.add(t)
	go func() {
		defer close(t.over)
		defer s.forget(t.queue)
		defer cancel()
		tally, err := q.Act(ctx, selected, func(tally admin.Tally) {
			// Between two chunks no commit is left in doubt.
			if s.tasks.update(t, func(p *progress) { p.tally = tally }).stopping {
				cancel()
			}
		})
		s.tasks.update(t, func(p *progress) { p.tally, p.err, p.ended = tally, err, time.Now() })
	}()
	select {
	case <-t.over:
		p := s.tasks.look(t)
		return t.outcome(p.tally, p.err)
	case <-time.After(quickTask):
		return outcome{next: t.at("")}, nil
	}
}

func (s *server) stopTask(r *http.Request, _ *admin.Queue) (outcome, error) {
	t, err := s.tasks.find(r.PathValue("task"))
	if err != nil {
		return outcome{}, err
	}
	s.tasks.update(t, func(p *progress) { p.stopping = true })
	select {
	case <-t.over:
	case <-time.After(stopWait):
		t.cancel()
	}
	return outcome{next: t.at("")}, nil
}

type taskView struct {
	Queue         link
	Report, Cause string
	Passed, Of    int64
	Stop, Back    string // Stop is empty once it has ended
}

// task shows how far an action has got.
func (s *server) task(r *http.Request) (page, error) {
	t, err := s.tasks.find(r.PathValue("task"))
	if err != nil {
		return page{}, err
	}
	p, queue := s.tasks.look(t), s.queueLink(t.queue)
	view := taskView{
		Queue: queue, Report: t.report(p.tally).Text, Back: queue.URL + t.next,
		Passed: p.tally.Changed + p.tally.Moved + p.tally.Duplicates + p.tally.Refused.Count, Of: t.expected,
	}
	title := "Done"
	switch {
	case p.ended.IsZero():
		title, view.Stop = capital(string(t.action))+": under way", t.at(queue.URL)
	case p.stopping && p.err != nil:
		title = "Stopped"
	case p.err != nil && p.tally.Changed > 0:
		title, view.Cause = "Partly done", p.err.Error()
	case p.err != nil:
		title, view.Cause = "The action failed", p.err.Error()
	}
	return page{template: "task", Title: title, Live: p.ended.IsZero(), Body: view}, nil
}
