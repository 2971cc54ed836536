package record

import (
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/internal/plaintext"
)

// Unfollowed begins the error of a message that has ended without its on_finish message.
const Unfollowed = "it has no on_finish message"

// Refused gives the outcome to store in place of one that the database has refused,
// or false if there is none left to try. No such outcome has the handler run again.
func (p Policy) Refused(o Outcome, refusal error) (Outcome, bool) {
	switch {
	case o.State == Done:
		// Unknown, and not dead, keeps a retry of the dead messages from repeating its effect.
		o = Outcome{State: Dead, Error: Text(fmt.Errorf("its handler succeeded, but the database refused to store that: %w", refusal))}
		if p.AtMostOnce {
			o.State = Unknown
		}
	case p.FollowsUp && !o.Unfollowed:
		text := fmt.Sprintf("%s, as the database refused that: %s", Unfollowed, plaintext.Cut(refusal.Error(), maxErrorBytes/4))
		if o.Error != "" {
			text = plaintext.Cut(o.Error, maxErrorBytes/2) + "; " + text
		}
		o.Unfollowed, o.Error = true, Text(errors.New(text))
	default:
		return o, false
	}
	return o, true
}
