package ui

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const sessionLife = 7 * 24 * time.Hour

// sessions signs its cookies with the token, so that every process with that token takes them. Those
// that have been signed out are known only here, so it takes none from before its own start.
type sessions struct {
	token   string
	started time.Time

	mu        sync.Mutex
	signedOut map[string]time.Time // by cookie, with the time that it began
}

func newSessions(token string) *sessions {
	return &sessions{token: token, started: time.Now().Truncate(time.Microsecond), signedOut: map[string]time.Time{}}
}

func (s *sessions) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(s.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// begin returns a new session's cookie, or false if the token is wrong.
func (s *sessions) begin(token string) (cookie string, ok bool) {
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.token))
	session := strconv.FormatInt(time.Now().UnixMicro(), 10) + "-" + rand.Text()
	return session + "." + s.sign(session), hmac.Equal(given[:], wanted[:])
}

// began returns when a cookie's session did, and whether it goes on.
func (s *sessions) began(cookie string) (at time.Time, open bool) {
	session, signature, _ := strings.Cut(cookie, ".")
	digits, _, _ := strings.Cut(session, "-")
	micros, _ := strconv.ParseInt(digits, 10, 64) // it has been signed
	at = time.UnixMicro(micros)
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ended := s.signedOut[cookie]
	return at, hmac.Equal([]byte(signature), []byte(s.sign(session))) && !ended && !at.Before(s.started) && time.Since(at) < sessionLife
}

func (s *sessions) end(cookie string) {
	if at, open := s.began(cookie); open {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.signedOut, func(_ string, at time.Time) bool { return time.Since(at) > sessionLife })
		s.signedOut[cookie] = at
	}
}

// sessionCookie differs by port, since a browser shares cookies between the ports of a host.
func sessionCookie(r *http.Request) string { return "qgen_session" + (&url.URL{Host: r.Host}).Port() }

func (s *server) signedIn(r *http.Request) bool {
	return s.Token == "" || slices.ContainsFunc(r.CookiesNamed(sessionCookie(r)), func(c *http.Cookie) bool {
		_, open := s.sessions.began(c.Value)
		return open
	})
}

type signInForm struct {
	Next  string
	Wrong bool
}

func signInPage(form signInForm) page {
	return page{template: "sign-in", status: http.StatusUnauthorized, Title: "Sign in", Body: form}
}

func (s *server) signInForm(r *http.Request) (page, error) {
	if s.signedIn(r) {
		return page{redirect: s.root()}, nil
	}
	p := signInPage(signInForm{})
	p.status = http.StatusOK
	return p, nil
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	next := r.PostFormValue("next")
	cookie, ok := s.sessions.begin(r.PostFormValue("token"))
	if !ok {
		s.render(w, r, signInPage(signInForm{Next: next, Wrong: true}))
		return
	}
	s.setCookie(w, r, sessionCookie(r), cookie, int(sessionLife.Seconds()))
	http.Redirect(w, r, s.inside(next), http.StatusSeeOther)
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	for _, c := range r.CookiesNamed(sessionCookie(r)) {
		s.sessions.end(c.Value)
	}
	s.setCookie(w, r, sessionCookie(r), "", -1)
	http.Redirect(w, r, s.root(), http.StatusSeeOther)
}
