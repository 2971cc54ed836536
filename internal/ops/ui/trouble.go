package ui

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

var (
	errNoPage   = errors.New("there is no such page")
	errReadOnly = errors.New("nothing was changed")
)

func refuse(format string, args ...any) error {
	return &admin.RefusalError{Reason: fmt.Sprintf(format, args...)}
}

func refused(err error) bool { return errors.Is(err, admin.ErrRefused) }

// trouble is why a page cannot be shown, and what to do.
type trouble struct {
	Advice, Command, Cause string
	Back                   string // where the visitor came from, if that is known
}

// partlyDoneError is the failure of an action that had already changed some messages.
type partlyDoneError struct {
	error
	done string
}

func (p partlyDoneError) Unwrap() error { return p.error }

func (s *server) troublePage(r *http.Request, err error) page {
	p, t := page{template: "trouble", status: http.StatusServiceUnavailable}, trouble{Cause: err.Error()}
	switch code := sqlstate.Code(err); {
	case errors.Is(err, errNoPage), errors.Is(err, admin.ErrNoQueue), errors.Is(err, admin.ErrNoLimit), errors.Is(err, admin.ErrNoMessage):
		p.status, p.Title = http.StatusNotFound, "Not found"
	case errors.Is(err, errReadOnly):
		p.status, p.Title = http.StatusForbidden, "This dashboard is read-only"
		t.Advice = "Use the qgen command, or a dashboard that is not read-only."
	case refused(err), code == sqlstate.CharacterNotInRepertoire:
		p.status, p.Title = http.StatusBadRequest, "That cannot be done"
	case code == sqlstate.UndefinedTable, code == sqlstate.InvalidSchemaName:
		p.Title = "This database is not migrated"
		t = trouble{Advice: "It lacks qgen's tables. Check that it is the right database, then run this in your project:", Command: "qgen migrate"}
	case code == sqlstate.InsufficientPrivilege:
		p.Title = "The database refused"
		t.Advice, t.Command = "The dashboard's role lacks a privilege. This prints the statements that grant them:", "qgen grants --help"
	default:
		p.Title = "The database is not answering"
		t.Advice = "Check that PostgreSQL is running, that DATABASE_URL names it, and that no migration holds a lock."
	}
	if part, is := errors.AsType[partlyDoneError](err); is {
		p.Title, t.Advice = "Partly done", part.done+" That stays done. Repeat the action for the rest, which stopped at this:"
	}
	if p.status < http.StatusInternalServerError || r.Method == http.MethodPost {
		t.Back = s.origin(r)
	}
	p.Body = t
	return p
}

// origin is the page of the dashboard that a request came from, or else that of its queue.
func (s *server) origin(r *http.Request) string {
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host {
		rest, ours := strings.CutPrefix(from.RequestURI(), s.root())
		if back := s.inside("/" + rest); ours && (r.Method == http.MethodPost || back != s.inside(r.URL.RequestURI())) {
			return back
		}
	}
	if name := r.PathValue("name"); name != "" && strings.Count(r.URL.EscapedPath(), "/") > 3 {
		return s.queueLink(queueKey{r.PathValue("namespace"), name}).URL
	}
	return ""
}
