// Package ui is the dashboard: pages rendered on the server from what package
// admin reads. They work with plain links and forms, and a script keeps them live.
package ui

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

const (
	// patience is how long a page waits for figures before it shows the last that it had.
	patience = 200 * time.Millisecond
	// readTimeout ends a page's queries when the database does not answer.
	readTimeout = 10 * time.Second
	longestForm = 1 << 20
)

// Options are those of package dashboard, which documents them.
type Options struct {
	ReadOnly bool
	Token    string
	Hosts    []string
	Prefix   string
}

type server struct {
	Options
	db      txn.Pgx
	pool    *pgxpool.Pool
	routes  *http.ServeMux
	origins http.CrossOriginProtection

	evidence   *cache[queueKey, health.Evidence]
	histories  *cache[historyKey, admin.History]
	breakdowns *cache[searchKey, breakdown]
	keys       *cache[queueKey, []admin.KeyStatus]
	samplers   samplers
	tasks      tasks
	sessions   *sessions
}

// New returns the dashboard's handler.
func New(pool *pgxpool.Pool, options Options) http.Handler {
	if options.Prefix = strings.Trim(options.Prefix, "/"); options.Prefix != "" {
		options.Prefix = "/" + options.Prefix
	}
	// The pool may be the application's, so figures leave half of it free.
	slots := make(chan struct{}, min(max(pool.Config().MaxConns/2, 1), 8))
	s := &server{
		Options: options, db: txn.Pgx{Beginner: pool}, pool: pool, routes: http.NewServeMux(),
		evidence: newCache[queueKey, health.Evidence](slots), histories: newCache[historyKey, admin.History](slots),
		breakdowns: newCache[searchKey, breakdown](slots), keys: newCache[queueKey, []admin.KeyStatus](slots), sessions: newSessions(options.Token),
	}
	const queue = "/q/{namespace}/{name}"
	s.routes.HandleFunc("GET /{$}", s.read(s.overview))
	s.routes.HandleFunc("GET /workers", s.read(s.workers))
	s.routes.HandleFunc("GET /schedules", s.read(s.schedules))
	s.routes.HandleFunc("GET /limits", s.read(s.limits))
	s.routes.HandleFunc("POST /limits/{namespace}/{name}", s.submit(s.changeLimit))
	s.routes.HandleFunc("GET /runtime", s.read(s.runtime))
	s.routes.HandleFunc("GET "+queue, s.read(s.queue))
	s.routes.HandleFunc("GET "+queue+"/m/{id}", s.read(s.message))
	s.routes.HandleFunc("GET "+queue+"/confirm", s.read(s.confirm))
	s.routes.HandleFunc("GET "+queue+"/task/{task}", s.read(s.task))
	s.routes.HandleFunc("GET "+queue+"/enqueue", s.read(s.enqueueForm))
	s.routes.HandleFunc("POST "+queue+"/enqueue", s.write(s.enqueue))
	s.routes.HandleFunc("POST "+queue+"/task/{task}", s.write(s.stopTask))
	s.routes.HandleFunc("POST "+queue+"/m/{id}", s.write(s.actOnOne))
	s.routes.HandleFunc("POST "+queue+"/m/{id}/run", s.write(s.changeRun))
	s.routes.HandleFunc("POST "+queue+"/apply", s.write(s.actOnMany))
	s.routes.HandleFunc("POST "+queue+"/pause", s.write(s.pause(true)))
	s.routes.HandleFunc("POST "+queue+"/resume", s.write(s.pause(false)))
	s.routes.HandleFunc("POST "+queue+"/rate", s.write(s.setRate))
	s.routes.HandleFunc("POST "+queue+"/key", s.write(s.changeKey))
	s.routes.HandleFunc("GET /sign-in", s.read(s.signInForm))
	s.routes.HandleFunc("POST /sign-in", s.signIn)
	s.routes.HandleFunc("POST /sign-out", s.signOut)
	s.routes.HandleFunc("GET /static/{file}", serveStatic)
	s.routes.HandleFunc("GET /", s.read(func(*http.Request) (page, error) { return page{}, errNoPage }))
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.guard(w, r) {
		return
	}
	r = r.Clone(r.Context())
	r.Body = http.MaxBytesReader(w, r.Body, longestForm)
	if rest, ok := strings.CutPrefix(r.URL.EscapedPath(), s.root()); ok || r.URL.Path == s.Prefix || r.URL.Path == "" {
		if !ok {
			rest = ""
		}
		r.URL.RawPath = "/" + rest
		r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // it was escaped just above
	}
	if !s.signedIn(r) && r.URL.Path != "/sign-in" && !strings.HasPrefix(r.URL.Path, "/static/") {
		next := ""
		if r.Method == http.MethodGet {
			next = r.URL.RequestURI()
		}
		s.render(w, r, signInPage(signInForm{Next: next}))
		return
	}
	s.routes.ServeHTTP(w, r)
}

// root is the overview's address, which all others begin with.
func (s *server) root() string { return (&url.URL{Path: s.Prefix + "/"}).EscapedPath() }

// inside is the address of a page, given without the prefix. It never leads to another site.
func (s *server) inside(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return s.root()
	}
	return s.root() + strings.TrimLeft(u.EscapedPath(), "/") + withQuery("", u.Query())
}

// read serves a page that changes nothing.
func (s *server) read(build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		p, err := build(r.WithContext(ctx))
		if err != nil {
			p = s.troublePage(r, err)
			p.Live = p.status >= http.StatusInternalServerError
		}
		if p.redirect != "" {
			http.Redirect(w, r, p.redirect, http.StatusSeeOther)
			return
		}
		s.render(w, r, p)
	}
}

// open looks up the queue that the path names.
func (s *server) open(r *http.Request) (*admin.Queue, error) {
	q, err := admin.Open(r.Context(), s.db, r.PathValue("namespace"), r.PathValue("name"))
	if err == nil {
		admin.Conceal(q)
	}
	return q, err
}

// queueKey names a queue or, if it is zero, all of them.
type queueKey struct{ namespace, name string }

func keyOf(q *admin.Queue) queueKey { return queueKey{q.Namespace, q.Name} }

// forget drops what an action has made wrong.
func (s *server) forget(queue queueKey) {
	s.evidence.forget(func(k queueKey) bool { return k == queue })
	s.keys.forget(func(k queueKey) bool { return k == queue })
	s.breakdowns.forget(func(k searchKey) bool { return k.queueKey == queue })
}

// link is a text with an address.
type link struct {
	Text, URL string
	Current   bool
}

func (s *server) queueLink(k queueKey) link {
	l := link{Text: k.name, URL: s.root() + "q/" + url.PathEscape(k.namespace) + "/" + url.PathEscape(k.name)}
	if usual := "queue"; k.namespace != usual {
		l.Text = k.namespace + "." + k.name
	}
	return l
}
