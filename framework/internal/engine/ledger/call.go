package ledger

import (
	"slices"
	"sync/atomic"
	"time"
)

// Call is one call of the handler: a message or a batch. It takes one slot.
type Call struct {
	// StartBy is when its claim or its start time goes stale, or zero.
	StartBy time.Time
	Began   time.Time
	Context Context
	// Locking is set once its transaction locks the rows, which then need no renewal.
	Locking atomic.Bool
	// Committed belongs to the handler's goroutine while it runs. It is set if its transaction has stored the outcomes.
	Committed bool

	state    State
	messages []*Message
	seated   int         // those of the messages that have not left it
	one      [1]*Message // spares a call of one message an allocation
}

// Len counts its messages.
func (c *Call) Len() int { return c.seated }

// Messages lists them.
func (c *Call) Messages() []*Message {
	if c.seated < len(c.messages) {
		c.messages = slices.DeleteFunc(slices.Clone(c.messages), func(m *Message) bool { return m.call != c })
	}
	return c.messages
}
