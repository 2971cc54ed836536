package ui

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// outcome is what an action did, and where to go next: the queue's address with this added.
type outcome struct {
	notice notice
	next   string
	// again, if set, is a form that has to be filled in again.
	again *page
}

type change func(*http.Request, *admin.Queue) (outcome, error)

// write serves a form that changes a queue.
func (s *server) write(do change) http.HandlerFunc {
	return s.submit(func(r *http.Request) (outcome, error) {
		q, err := s.open(r)
		if err != nil {
			return outcome{}, err
		}
		defer s.forget(keyOf(q))
		done, err := do(r, q)
		done.next = s.queueLink(keyOf(q)).URL + done.next
		return done, err
	})
}

// submit serves any form that changes something. Its outcome has a whole address.
func (s *server) submit(do func(*http.Request) (outcome, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch done, err := s.change(r, do); {
		case err != nil:
			s.render(w, r, s.troublePage(r, err))
		case done.again != nil:
			s.render(w, r, *done.again)
		default:
			s.notify(w, r, done.notice)
			http.Redirect(w, r, done.next, http.StatusSeeOther)
		}
	}
}

func (s *server) change(r *http.Request, do func(*http.Request) (outcome, error)) (outcome, error) {
	if s.ReadOnly {
		return outcome{}, errReadOnly
	}
	// Half of a filter would take more messages than were meant.
	if err := r.ParseForm(); err != nil {
		return outcome{}, refuse("the form could not be read (%v); go back and send it again", err)
	}
	return do(r)
}

// actOnOne has the state that was seen in its form, and the list that the visitor came from in its address.
func (s *server) actOnOne(r *http.Request, q *admin.Queue) (outcome, error) {
	a, badAction := parseAction(r.PostForm.Get("action"))
	id, badID := parseID(r.PathValue("id"))
	if err := errors.Join(badAction, badID); err != nil {
		return outcome{}, err
	}
	// The page may be out of date. A form with no stamp is held only to its state.
	stamp, _ := time.Parse(time.RFC3339Nano, r.PostForm.Get("stamp"))
	tally, err := q.DoAsSeen(r.Context(), a, id, searchOf(r.PostForm).State, stamp)
	return outcome{notice: report(a, fmt.Sprintf("message %d", id), tally), next: afterOne(a, id, searchOf(r.URL.Query()))}, err
}

// afterOne stays with a message, unless the action was to delete it.
func afterOne(a admin.Action, id int64, list search) string {
	if a == admin.Purge {
		return list.at("") + "#messages"
	}
	return list.message("", id, map[admin.Action]admin.State{admin.Retry: admin.Ready, admin.Cancel: admin.Cancelled, admin.MarkDone: admin.Done}[a])
}

// afterMany is where a confirmed action leads: to the message that it was asked about, or to its list.
func afterMany(a admin.Action, form url.Values) string {
	if id, err := parseID(searchOf(form).ID); err == nil && form.Has(fromField) {
		return afterOne(a, id, listBehind(form))
	}
	return listBehind(form).at("") + "#messages"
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
	t := &task{queue: keyOf(q), action: a, next: afterMany(a, r.PostForm)}
	// A program that posts the form expects the action to be over with the answer.
	if t.expected, err = strconv.ParseInt(r.PostForm.Get(watchField), 10, 64); err != nil {
		return t.outcome(q.Act(r.Context(), selected, nil))
	}
	return s.startTask(t, q, selected)
}

func (s *server) pause(paused bool) change {
	return func(r *http.Request, q *admin.Queue) (outcome, error) {
		done := outcome{notice: notice{Text: "You resumed the queue."}, next: searchOf(r.PostForm).at("")}
		if paused {
			done.notice.Text = "You paused the queue. Handlers that were running go on."
		}
		_, err := q.SetPaused(r.Context(), paused)
		return done, err
	}
}
