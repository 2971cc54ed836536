package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
)

// outcome is what an action did, and where to go next: the queue's address with this added.
type outcome struct{ notice, next string }

type change func(*http.Request, *admin.Queue) (outcome, error)

// write serves a form that changes a queue.
func (s *server) write(do change) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		done, err := s.change(r, do)
		if err != nil {
			s.render(w, r, troublePage(err))
			return
		}
		s.notify(w, r, done.notice)
		http.Redirect(w, r, done.next, http.StatusSeeOther)
	}
}

func (s *server) change(r *http.Request, do change) (outcome, error) {
	if s.ReadOnly {
		return outcome{}, errReadOnly
	}
	// Half of a filter would take more messages than were meant.
	if err := r.ParseForm(); err != nil {
		return outcome{}, refuse("the form could not be read (%v); go back and send it again", err)
	}
	q, err := s.open(r)
	if err != nil {
		return outcome{}, err
	}
	defer s.standings.forget(keyOf(q))
	done, err := do(r, q)
	done.next = s.queueLink(keyOf(q)).URL + done.next
	return done, err
}

func (s *server) actOnOne(r *http.Request, q *admin.Queue) (outcome, error) {
	a, badAction := parseAction(r.PostForm.Get("action"))
	id, badID := parseID(r.PathValue("id"))
	if err := errors.Join(badAction, badID); err != nil {
		return outcome{}, err
	}
	// The page may be out of date. A form with no stamp is held only to its state.
	stamp, _ := time.Parse(time.RFC3339Nano, r.PostForm.Get("stamp"))
	tally, err := q.DoAsSeen(r.Context(), a, id, searchOf(r.PostForm).State, stamp)
	// A message that is retried may be done, and deleted, before its page is drawn.
	return outcome{report(a, fmt.Sprintf("message %d", id), tally), searchOf(r.PostForm).at("")}, err
}

func (s *server) actOnMany(r *http.Request, q *admin.Queue) (outcome, error) {
	a, filter, err := selection(q, r.PostForm)
	if err != nil {
		return outcome{}, err
	}
	if filter.AsOf, err = time.Parse(time.RFC3339Nano, r.PostForm.Get("before")); err != nil {
		return outcome{}, refuse("the action was not confirmed; start it from the queue's page")
	}
	selected, err := admin.Reselect(a, filter, r.PostForm.Get("messages"))
	if err != nil {
		return outcome{}, err
	}
	tally, err := q.Act(r.Context(), selected, nil)
	notice := report(a, display.Many(tally.Changed, "message"), tally)
	if err != nil && tally.Changed > 0 {
		err = fmt.Errorf("%s Repeat the action for the rest, which stopped at: %w", notice, err)
	}
	back := searchOf(r.PostForm)
	back.ID = ""
	return outcome{notice, back.at("")}, err
}

func report(a admin.Action, what string, tally admin.Tally) string {
	text := fmt.Sprintf(map[admin.Action]string{
		admin.Retry: "Retried %s.", admin.Cancel: "Cancelled %s.", admin.MarkDone: "Marked %s done.", admin.Purge: "Purged %s.",
	}[a], what)
	if tally.Stopping > 0 {
		text += " Asked the handler of " + display.Many(tally.Stopping, "running message") + " to stop."
	}
	if tally.Duplicates > 0 {
		text += " Left " + display.Many(tally.Duplicates, "message") + " whose unique key another holds."
	}
	if tally.Moved > 0 {
		text += " Left " + display.Many(tally.Moved, "message") + " that had run or changed since the question."
	}
	for _, notes := range []admin.Notes{tally.Refused, tally.Unfollowed} {
		if notes.Count > 0 {
			text += " " + capital(notes.String()) + "."
		}
	}
	return text
}

func (s *server) pause(paused bool) change {
	return func(r *http.Request, q *admin.Queue) (outcome, error) {
		done := outcome{"Resumed.", searchOf(r.PostForm).at("")}
		if paused {
			done.notice = "Paused. Handlers that are running go on."
		}
		_, err := q.SetPaused(r.Context(), paused)
		return done, err
	}
}

func (s *server) setRate(r *http.Request, q *admin.Queue) (outcome, error) {
	if r.PostForm.Has("reset") {
		return outcome{notice: "The rate is the declared one again."}, q.SetRate(r.Context(), 0)
	}
	const mostPerSecond = 1_000_000
	n, err := strconv.ParseInt(strings.TrimSpace(r.PostForm.Get("count")), 10, 64)
	period := map[string]float64{"second": 1, "minute": 60, "hour": 3600}[r.PostForm.Get("per")]
	if err != nil || n < 1 || float64(n) > mostPerSecond*period {
		return outcome{}, refuse("a rate is a whole number for each second, minute or hour, from 1 to a million a second; to stop the queue, pause it")
	}
	rate := float64(n) / period
	return outcome{notice: "The rate is now " + display.Rate(rate) + "."}, q.SetRate(r.Context(), rate)
}
