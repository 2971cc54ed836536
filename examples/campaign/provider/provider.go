// Package provider simulates an email provider's HTTP API. It is slow, has a quota
// for each region, and has no idempotency key: what it is asked to send twice, it sends twice.
package provider

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Tenths is each region's part of the account's quota.
var Tenths = map[string]int{"us": 6, "eu": 3, "ap": 1}

// Email is the body of POST /send.
type Email struct {
	Campaign int64  `json:"campaign"`
	To       string `json:"to"`
	Region   string `json:"region"`
}

// Receipt is the answer to an email that is accepted.
type Receipt struct {
	ID string `json:"id"`
}

// Event says what became of an email. GET /events?after=N lists all but the first N.
type Event struct {
	Email
	Bounced bool `json:"bounced"`
}

// Stats is what the provider has seen.
type Stats struct {
	Accepted int
	Doubles  int // accepted, though an equal email had been
	Refused  int // with 429
}

// bounceEvery is how many emails are accepted for each that bounces.
const bounceEvery = 40

// Provider is the state of one account.
type Provider struct {
	latency time.Duration

	mu      sync.Mutex
	regions map[string]*bucket
	seen    map[Email]bool
	events  []Event
	stats   Stats
}

// New returns a provider that accepts quota emails a second, and takes latency over each.
func New(quota int, latency time.Duration) *Provider {
	p := &Provider{latency: latency, regions: map[string]*bucket{}, seen: map[Email]bool{}}
	for region, tenths := range Tenths {
		p.regions[region] = &bucket{quota: float64(quota*tenths) / 10}
	}
	return p
}

// bucket is a token bucket that holds a fifth of a second's worth.
type bucket struct {
	quota    float64
	tokens   float64
	refilled time.Time
}

func (b *bucket) take(now time.Time) bool {
	b.tokens, b.refilled = min(b.tokens+now.Sub(b.refilled).Seconds()*b.quota, 2+b.quota/5), now
	if b.tokens < 1 {
		return false
	}
	b.tokens--
	return true
}

// Handler serves the API.
func (p *Provider) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /send", p.send)
	mux.HandleFunc("GET /events", p.listEvents)
	return mux
}

// Stats returns the counts so far.
func (p *Provider) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

func (p *Provider) send(w http.ResponseWriter, r *http.Request) {
	var email Email
	if err := json.NewDecoder(r.Body).Decode(&email); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if p.regions[email.Region] == nil {
		http.Error(w, "the region must be us, eu or ap", http.StatusBadRequest)
		return
	}
	receipt, ok := p.accept(email)
	if !ok {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	// The email is on its way, whether or not the caller waits to hear so.
	select {
	case <-time.After(p.latency):
	case <-r.Context().Done():
	}
	w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(w).Encode(receipt)
}

// accept applies the region's quota.
func (p *Provider) accept(email Email) (Receipt, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.regions[email.Region].take(time.Now()) {
		p.stats.Refused++
		return Receipt{}, false
	}
	p.stats.Accepted++
	if p.seen[email] {
		p.stats.Doubles++
	}
	p.seen[email] = true
	p.events = append(p.events, Event{email, p.stats.Accepted%bounceEvery == 0})
	return Receipt{ID: "msg-" + strconv.Itoa(p.stats.Accepted)}, true
}

func (p *Provider) listEvents(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	events := p.events // only ever appended to
	p.mu.Unlock()
	after, err := strconv.Atoi(r.FormValue("after"))
	if err != nil || after < 0 || after > len(events) {
		http.Error(w, "after must be the number of events already read", http.StatusBadRequest)
		return
	}
	_ = json.NewEncoder(w).Encode(events[after:]) // a caller that has gone will ask again
}
