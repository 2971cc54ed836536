package framework

import (
	"fmt"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// UnsuccessfulError is what Await returns for a message that finished without a result.
type UnsuccessfulError struct {
	ID        int64
	State     State  // Dead, Unknown or Cancelled
	LastError string // of its last failed attempt, if there was one
}

func (e *UnsuccessfulError) Error() string {
	text := fmt.Sprintf("qgen: message %d is %s", e.ID, e.State)
	if e.LastError != "" {
		text += ": " + plaintext.Lines(e.LastError)
	}
	return text
}
