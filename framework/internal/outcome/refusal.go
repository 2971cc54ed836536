package outcome

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// RefusedFollowUp reports whether an error names the table of the on_finish messages.
func (p Policy) RefusedFollowUp(err error) bool { return names(err, p.FollowUp) }

func names(err error, table string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && table != "" && pgErr.TableName == table
}

// Refused gives the outcome to store in place of one that the database has refused,
// or false if there is none left to try. No such outcome has the handler run again.
func (p Policy) Refused(o Outcome, refusal error) (Outcome, bool) {
	reason := plaintext.Cut(refusal.Error(), maxErrorBytes/4)
	if o.State == Done {
		// Unknown, and not dead, keeps a retry of the dead messages from repeating its effect.
		if o = (Outcome{State: Dead, Error: "its handler succeeded"}); p.AtMostOnce {
			o.State = Unknown
		}
		if !p.RefusedFollowUp(refusal) {
			o.Error = Text(fmt.Errorf("%s, but the database refused to store that: %s", o.Error, reason))
			return o, true
		}
	}
	var option string
	switch followed := p.FollowUp != "" && !o.Unfollowed; {
	case p.OnFailure != "" && !o.Unreported && o.Fails() && (!followed || names(refusal, p.OnFailure)):
		option, o.Unreported = "on_failure", true
	case followed:
		option, o.Unfollowed = "on_finish", true
	default:
		return o, false
	}
	if o.Error != "" {
		o.Error = plaintext.Cut(o.Error, maxErrorBytes/2) + "; "
	}
	o.Error = Text(fmt.Errorf("%sit has no %s message, as the database refused that: %s", o.Error, option, reason))
	return o, true
}
