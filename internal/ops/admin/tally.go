package admin

import (
	"errors"
	"fmt"
)

// mostNotes is how many messages of one kind a tally names.
const mostNotes = 1000

// Tally is what an action has done.
type Tally struct {
	Changed int64
	// Stopping counts those of Changed that were running, and whose handlers are asked to stop.
	Stopping int64
	// Duplicates counts messages that were not retried, as another holds their unique key.
	Duplicates int64
	// Moved counts messages that were left, as they had run or changed since they were selected.
	Moved int64
	// Refused are the messages whose change the database refused.
	Refused Notes
	// Unfollowed are those of Changed whose on_finish message the database refused.
	Unfollowed Notes
	// Left are the messages that still match a purge that was meant to leave none.
	Left Notes
}

// Notes counts some messages, and says what became of the first of them.
type Notes struct {
	Count int64
	First []Note
}

// Note is a sentence about a message, which names it.
type Note struct {
	ID     int64
	Reason string
}

func (n *Notes) add(id int64, format string, args ...any) {
	if n.Count++; len(n.First) < mostNotes {
		n.First = append(n.First, Note{id, fmt.Sprintf("message %d ", id) + fmt.Sprintf(format, args...)})
	}
}

// String names the first few.
func (n Notes) String() (text string) {
	const few = 3
	for i, note := range n.First[:min(few, len(n.First))] {
		if i > 0 {
			text += "; "
		}
		text += note.Reason
	}
	if n.Count > few {
		text += fmt.Sprintf("; and likewise %d more", n.Count-few)
	}
	return text
}

// Err reports what the database refused, or is nil.
func (t Tally) Err() error {
	var errs []error
	if t.Refused.Count > 0 {
		errs = append(errs, refuse("%s", t.Refused))
	}
	if t.Unfollowed.Count > 0 {
		errs = append(errs, errors.New(t.Unfollowed.String()))
	}
	return errors.Join(errs...)
}
