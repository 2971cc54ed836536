package ui

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

//go:embed templates static
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": display.Number, "count": count, "duration": duration, "bytes": byteSize, "relative": relative, "instant": instant,
	}).ParseFS(files, "templates/*.html"))
})

// page is what a request is answered with: a template and its data, or a redirect.
type page struct {
	template, redirect string
	status             int

	Title string
	Live  bool // the script refreshes it
	Body  any  // the template's own view

	// Set by render.
	Root, Database, Notice string
	Sections               []link
	ReadOnly, CanSignOut   bool
}

// Kind tells the script when a page has turned into another.
func (p page) Kind() string { return p.template }

const noticeCookie = "qgen_notice"

func (s *server) render(w http.ResponseWriter, r *http.Request, p page) {
	p.Root, p.ReadOnly = s.root(), s.ReadOnly
	if s.signedIn(r) {
		p.Database, p.CanSignOut = s.database, s.Token != ""
		p.Sections = []link{
			{"Queues", p.Root, r.URL.Path == "/" || r.PathValue("name") != ""},
			{"Workers", p.Root + "workers", r.URL.Path == "/workers"},
			{"Schedules", p.Root + "schedules", r.URL.Path == "/schedules"},
			{"Runtime", p.Root + "runtime", r.URL.Path == "/runtime"},
		}
	}
	if c, err := r.Cookie(noticeCookie); err == nil && r.Header.Get("Qgen-Refresh") == "" {
		text, _ := base64.RawURLEncoding.DecodeString(c.Value) // a damaged notice shows as far as it reads
		p.Notice = string(text)
		s.setCookie(w, r, noticeCookie, "", -1)
	}
	var out bytes.Buffer
	if err := templates().ExecuteTemplate(&out, p.template, p); err != nil {
		http.Error(w, "The page could not be drawn, which is a bug in qgen: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = out.WriteTo(w) // fails only if the visitor has left
}

// notify has the next page say what was done.
func (s *server) notify(w http.ResponseWriter, r *http.Request, notice string) {
	s.setCookie(w, r, noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(plaintext.Cut(notice, 2500))), 60)
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	content, err := files.ReadFile("static/" + r.PathValue("file"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, r.PathValue("file"), time.Time{}, bytes.NewReader(content))
}

func withQuery(address string, query url.Values) string {
	if len(query) == 0 {
		return address
	}
	return address + "?" + query.Encode()
}

var (
	errNoPage   = errors.New("there is no such page")
	errReadOnly = errors.New("nothing was changed")
)

func refuse(format string, args ...any) error {
	return &admin.RefusalError{Reason: fmt.Sprintf(format, args...)}
}

func refused(err error) bool { return errors.Is(err, admin.ErrRefused) }

// trouble is why a page cannot be shown, and what to do.
type trouble struct{ Advice, Command, Cause string }

func troublePage(err error) page {
	p, t := page{template: "trouble", status: http.StatusServiceUnavailable}, trouble{Cause: err.Error()}
	switch code := sqlstate.Code(err); {
	case errors.Is(err, errNoPage), errors.Is(err, admin.ErrNoQueue), errors.Is(err, admin.ErrNoMessage):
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
	p.Body = t
	return p
}
