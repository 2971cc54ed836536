package admin

import (
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// State is where a message stands. The first four are all stored as q_state = 'queued'.
type State string

// The states.
const (
	Ready     State = "ready"
	Running   State = "running"
	Delayed   State = "delayed"
	Blocked   State = "blocked"
	Done      State = "done"
	Dead      State = "dead"
	Unknown   State = "unknown"
	Cancelled State = "cancelled"
)

// States lists every state.
func States() []State {
	return []State{Ready, Running, Delayed, Blocked, Done, Dead, Unknown, Cancelled}
}

func queued() []State { return States()[:4] }

func (s State) finished() bool { return !slices.Contains(queued(), s) }

func (s State) failed() bool { return s == Dead || s == Unknown || s == Cancelled }

// ParseStates reads names of states. "queued" stands for the four that are not finished.
func ParseStates(names ...string) ([]State, error) {
	var states []State
	for _, name := range names {
		if name = strings.ToLower(strings.TrimSpace(name)); name == "queued" {
			states = append(states, queued()...)
		} else {
			states = append(states, State(strings.Replace(name, "canceled", "cancelled", 1)))
		}
	}
	return states, checkStates(states)
}

func checkStates(states []State) error {
	for _, s := range states {
		if !slices.Contains(States(), s) {
			return refuse("%q is not a state; the states are %s", s, plaintext.Either(States()))
		}
	}
	return nil
}
