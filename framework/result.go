package framework

import (
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/internal/plaintext"
)

// ErrNoMessage is what Await wraps for an id that is not in the queue: its
// transaction has not committed, or it has been retained for long enough.
var ErrNoMessage = errors.New("there is no such message")

// UnsuccessfulError is what Await returns for a message that finished without a result.
type UnsuccessfulError struct {
	ID        int64
	State     string // "dead", "unknown" or "cancelled"
	LastError string // of its last failed attempt, if there was one
}

func (e *UnsuccessfulError) Error() string {
	text := fmt.Sprintf("qgen: message %d is %s", e.ID, e.State)
	if e.LastError != "" {
		text += ": " + plaintext.Lines(e.LastError)
	}
	return text
}
