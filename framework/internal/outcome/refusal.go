package outcome

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// RefusedFollowUp reports whether an error names the table of the on_finish messages.
func (p Policy) RefusedFollowUp(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && p.FollowUp != "" && pgErr.TableName == p.FollowUp
}

// Refused gives the outcome to store in place of one that the database has refused,
// or false if there is none left to try. No such outcome has the handler run again.
func (p Policy) Refused(o Outcome, refusal error) (Outcome, bool) {
	reason := plaintext.Cut(refusal.Error(), maxErrorBytes/4)
	switch {
	case o.State == Done:
		// Unknown, and not dead, keeps a retry of the dead messages from repeating its effect.
		if o = (Outcome{State: Dead, Error: "its handler succeeded"}); p.AtMostOnce {
			o.State = Unknown
		}
		if !p.RefusedFollowUp(refusal) {
			o.Error = Text(fmt.Errorf("%s, but the database refused to store that: %s", o.Error, reason))
			return o, true
		}
	case p.FollowUp == "" || o.Unfollowed:
		return o, false
	}
	if o.Error != "" {
		o.Error = plaintext.Cut(o.Error, maxErrorBytes/2) + "; "
	}
	o.Unfollowed, o.Error = true, Text(fmt.Errorf("%sit has no on_finish message, as the database refused that: %s", o.Error, reason))
	return o, true
}
