package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestForeignHostsAndSitesAreRefused(t *testing.T) {
	v := visit(t, dashboard.Options{Hosts: []string{"Ops.Example.com"}})
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "ops.example.com": 200, "ops.example.com:8443": 200,
		"other.example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com": 403,
	} {
		v.send(http.MethodGet, "/workers", nil, "Host", host).shows(status)
	}
	v.send(http.MethodPost, "/q/queue/plain/pause", nil, "Sec-Fetch-Site", "cross-site").shows(403, "another site")
	v.send(http.MethodPost, "/q/queue/plain/pause", nil, "Origin", "https://other.example.com").shows(403, "another site")
	v.get("/q/queue/plain/pause").shows(404)
	v.expect("0", "SELECT count(paused_at) FROM qgen.queues")
	if policy := v.get("/").header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestOtherMachinesNeedATokenOrHosts(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	for want, options := range map[int]dashboard.Options{403: {}, 401: {Token: "secret"}} {
		w := httptest.NewRecorder()
		// The peer of such a request is not on loopback.
		dashboard.New(pool, options).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/", nil))
		if w.Code != want {
			t.Errorf("with %+v the status is %d, want %d", options, w.Code, want)
		}
	}
}

func TestToken(t *testing.T) {
	v := visit(t, dashboard.Options{Token: "open sesame"})
	v.get("/q/queue/plain").shows(401, "Sign in").lacks("qgen_test_")
	v.post("/q/queue/plain/pause", nil).shows(401)
	v.get("/static/style.css").shows(200)
	v.get("/static/..%2Ftemplates%2Fqueue.html").shows(404)
	v.post("/sign-in", url.Values{"token": {"open"}}).shows(401, "not the token")
	v.expect("0", "SELECT count(paused_at) FROM qgen.queues")

	v.post("/sign-in", url.Values{"token": {"open sesame"}, "next": {"/q/queue/plain?state=dead"}}).
		shows(200, "No dead messages").submit("/sign-out").shows(401)

	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, next := range []string{"https://other.example.com/", "//other.example.com", `/\other.example.com`, "///other.example.com"} {
		header := v.post("/sign-in", url.Values{"token": {"open sesame"}, "next": {next}}).shows(303).header
		if to := header.Get("Location"); !regexp.MustCompile(`^/($|[^/\\])`).MatchString(to) {
			t.Errorf("signing in leads to %q", to)
		}
		if cookie := header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly; SameSite=Lax") || strings.Contains(cookie, "sesame") {
			t.Errorf("the cookie is %q", cookie)
		}
	}
}

// These requests need no database, so a week can pass in a bubble.
func TestASessionEnds(t *testing.T) {
	pool := pgtest.Pool(t)
	synctest.Test(t, func(t *testing.T) {
		start := func() http.Handler {
			return dashboard.New(pool, dashboard.Options{Token: "secret", Hosts: []string{"example.com"}})
		}
		pages, replica := start(), start()
		send := func(to http.Handler, method, path string, cookie *http.Cookie) *httptest.ResponseRecorder {
			r, w := httptest.NewRequest(method, path, strings.NewReader("token=secret")), httptest.NewRecorder()
			if r.Header.Set("Content-Type", "application/x-www-form-urlencoded"); cookie != nil {
				r.AddCookie(cookie)
			}
			to.ServeHTTP(w, r)
			return w
		}
		signIn := func() *http.Cookie {
			cookie, err := http.ParseSetCookie(send(pages, http.MethodPost, "/sign-in", nil).Header().Get("Set-Cookie"))
			if err != nil {
				t.Fatal(err)
			}
			return cookie
		}
		expect := func(what string, at http.Handler, cookie *http.Cookie, signedIn bool) {
			if status := send(at, http.MethodGet, "/nowhere", cookie).Code; (status != http.StatusUnauthorized) != signedIn {
				t.Errorf("%s: the status is %d", what, status)
			}
		}
		if status := send(pages, http.MethodGet, "/sign-in", nil).Code; status != http.StatusOK {
			t.Errorf("the status of /sign-in is %d", status)
		}
		leaving, staying := signIn(), signIn()
		send(pages, http.MethodPost, "/sign-out", leaving)
		expect("signed out", pages, leaving, false)
		expect("another session", pages, staying, true)
		expect("at a replica", replica, staying, true)
		time.Sleep(7*24*time.Hour - time.Second)
		expect("signed out before a restart", start(), leaving, false)
		expect("just within a week", pages, staying, true)
		time.Sleep(time.Second)
		expect("after a week", pages, staying, false)
		_, rest, _ := strings.Cut(staying.Value, "-")
		staying.Value = strconv.FormatInt(time.Now().UnixMicro(), 10) + "-" + rest
		expect("with its time changed", pages, staying, false)
	})
}

func TestPrefix(t *testing.T) {
	pool := visit(t, dashboard.Options{}).pool
	handler := dashboard.New(pool, dashboard.Options{Prefix: "/ops/queues/", Token: "secret"})
	for _, mounted := range []http.Handler{handler, http.StripPrefix("/ops/queues", handler)} {
		mux := http.NewServeMux()
		mux.Handle("/ops/queues/", mounted)
		v := serve(t, pool, mux)
		v.get("/ops/queues").shows(401)
		queue := v.post("/ops/queues/sign-in", url.Values{"token": {"secret"}}).follow("plain").submit("/pause").submit("/resume").shows(200, "You resumed the queue.")
		for _, address := range regexp.MustCompile(`(?:href|src)="([^"#][^"]*)"`).FindAllStringSubmatch(queue.source, -1) {
			if !strings.HasPrefix(address[1], "/ops/queues/") {
				t.Fatalf("the page refers to %s", address[1])
			}
			v.get(address[1]).shows(200)
		}
	}
}
