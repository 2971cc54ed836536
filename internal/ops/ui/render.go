package ui

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/qgen-go/qgen/internal/text/prose"
)

//go:embed templates static
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": prose.Number, "count": count, "duration": duration, "bytes": byteSize, "relative": relative, "instant": instant,
		"ends": ends,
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
	Root, Home, Database string // Home is Root with the span
	Notice               notice
	Sections             []link
	ReadOnly, CanSignOut bool
}

// Kind tells the script when a page has turned into another.
func (p page) Kind() string { return p.template }

// refreshHeader is sent by the script. On a message's page it has the state that the page shows.
const refreshHeader = "Qgen-Refresh"

func (s *server) render(w http.ResponseWriter, r *http.Request, p page) {
	kept := search{Span: r.URL.Query().Get("span")}
	p.Root, p.Home, p.ReadOnly = s.root(), kept.at(s.root()), s.ReadOnly
	if s.signedIn(r) {
		p.Database, p.CanSignOut = s.pool.Config().ConnConfig.Database, s.Token != ""
		p.Sections = []link{
			{"Queues", p.Home, r.URL.Path == "/" || r.PathValue("name") != ""},
			{"Workers", kept.at(p.Root + "workers"), r.URL.Path == "/workers"},
			{"Schedules", kept.at(p.Root + "schedules"), r.URL.Path == "/schedules"},
			{"Limits", kept.at(p.Root + "limits"), r.URL.Path == "/limits"},
			{"Runtime", kept.at(p.Root + "runtime"), r.URL.Path == "/runtime"},
		}
	}
	if r.Header.Get(refreshHeader) == "" {
		p.Notice = s.takeNotice(w, r)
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
