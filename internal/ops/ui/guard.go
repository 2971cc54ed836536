package ui

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard sets the headers of every answer, and refuses a request from the wrong place.
func (s *server) guard(w http.ResponseWriter, r *http.Request) (ok bool) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	host, refusal := hostname(r.Host), ""
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	remote := err == nil && !peer.Addr().IsLoopback()
	switch {
	case !Loopback(host) && !slices.ContainsFunc(s.Hosts, func(allowed string) bool { return hostname(allowed) == host }):
		// Any site can point a name of its own at this address.
		refusal = fmt.Sprintf("The dashboard does not answer to the host %q. Allow it with `qgen ui --host`, or in dashboard.Options.Hosts.", host)
	case remote && s.Token == "" && len(s.Hosts) == 0:
		refusal = "The dashboard answers only its own machine. Set Token or Hosts in dashboard.Options to reach it from others."
	case s.origins.Check(r) != nil:
		refusal = "The request came from another site. Open the dashboard, and repeat the action there."
	default:
		return true
	}
	http.Error(w, refusal, http.StatusForbidden)
	return false
}

func hostname(hostPort string) string {
	if address, err := netip.ParseAddr(hostPort); err == nil {
		return address.String()
	}
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

// Loopback reports whether a name or address, without a port, can only mean this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// setCookie keeps a value for so many seconds or, if that is negative, deletes it.
func (s *server) setCookie(w http.ResponseWriter, r *http.Request, name, value string, seconds int) {
	path := "/"
	if s.Prefix != "" {
		path = strings.TrimSuffix(s.root(), "/")
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
