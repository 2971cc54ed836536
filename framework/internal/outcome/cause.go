package outcome

import (
	"errors"
	"fmt"
)

// ErrLeaseLost is why an attempt ended that its worker did not end. The statements that reclaim store its text.
var ErrLeaseLost = errors.New("the lease lapsed: its worker died, stalled or lost the database")

// PanicError is a handler's panic. It wraps nothing, as a [Request] that is thrown is not one that is returned.
type PanicError struct {
	Err   error // which wraps the value, if that is an error
	Stack string
}

// NewPanic describes a value that was recovered.
func NewPanic(value any, stack []byte) *PanicError {
	if err, ok := value.(error); ok {
		return &PanicError{fmt.Errorf("panic: %w", err), string(stack)}
	}
	return &PanicError{fmt.Errorf("panic: %v", value), string(stack)}
}

func (p *PanicError) Error() string { return p.Err.Error() + "\n\n" + p.Stack }
