// Package customers simulates the servers that receive webhooks, and checks the order of what they get.
package customers

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// The endpoints that are not ordinary, and the first that is.
const (
	Huge int64 = iota + 1
	Broken
	FirstOrdinary
)

// Stats is what the endpoints have seen.
type Stats struct {
	Huge, Broken, Ordinary int64 // events accepted, each counted once
	Refused                int64 // with 503
	Disordered             int64 // ahead of their turn, or during another call to their endpoint
}

// Servers answers POST /{endpoint}.
type Servers struct {
	latency time.Duration

	mu        sync.Mutex
	endpoints map[int64]endpoint
	repaired  bool
	stats     Stats
}

type endpoint struct {
	accepted int64 // the last sequence number
	calls    int   // in progress
	stumbled bool
}

// New returns servers that take latency over each call.
func New(latency time.Duration) *Servers {
	return &Servers{latency: latency, endpoints: map[int64]endpoint{}}
}

// Repair makes the broken endpoint accept events.
func (s *Servers) Repair() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repaired = true
}

// Stats returns the counts so far.
func (s *Servers) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *Servers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, badID := strconv.ParseInt(r.URL.Path[1:], 10, 64)
	sequence, badSequence := strconv.ParseInt(r.Header.Get("Webhook-Sequence"), 10, 64)
	if badID != nil || badSequence != nil {
		http.Error(w, "the path and Webhook-Sequence must be numbers", http.StatusBadRequest)
		return
	}
	s.begin(id, sequence)
	time.Sleep(s.latency)
	if !s.end(id, sequence) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (s *Servers) begin(id, sequence int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.endpoints[id]
	// Delivery is at least once, so the last event may come again.
	if e.calls > 0 || sequence < e.accepted || sequence > e.accepted+1 {
		s.stats.Disordered++
	}
	e.calls++
	s.endpoints[id] = e
}

// end reports whether the event is accepted. One endpoint in ten refuses its second event once.
func (s *Servers) end(id, sequence int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.endpoints[id]
	defer func() { s.endpoints[id] = e }()
	e.calls--
	if id == Broken && !s.repaired || id%10 == 0 && sequence == 2 && !e.stumbled {
		e.stumbled = true
		s.stats.Refused++
		return false
	}
	if sequence > e.accepted {
		e.accepted = sequence
		switch id {
		case Huge:
			s.stats.Huge++
		case Broken:
			s.stats.Broken++
		default:
			s.stats.Ordinary++
		}
	}
	return true
}
