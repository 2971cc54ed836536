package load

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/store/model"
)

// secrecy is set for a queue with a secret column. Its refusals then show no
// value at all, since a value that is refused is often one in the wrong column.
type secrecy bool

func secrecyOf(q *admin.Queue) secrecy { return secrecy(q.Has("secret")) }

// show is the start of a value, or else the words that stand for it.
func (s secrecy) show(text, instead string) string {
	if s {
		return instead
	}
	return quote(text)
}

// cause drops what a check says of a column's value, unless that never has a part of the value in it.
func (s secrecy) cause(c *column, err error) error {
	if !bool(s) || c.holdsText() || c.is(model.Smallint, model.Integer, model.Bigint, model.Numeric, model.Real, model.Double,
		model.Boolean, model.UUID, model.Bytea, model.Date, model.Time, model.Timestamp, model.Timestamptz, model.Interval) {
		return err
	}
	return errors.New("correct it; the reason is left out, as it could show a secret")
}

// database puts its code in place of a server's error that could quote a value:
// one about bad data, or one from inside a function, such as a trigger's.
func (s secrecy) database(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !bool(s) || !ok || sqlstate.Class(refusal) != "22" && refusal.Where == "" {
		return err
	}
	return fmt.Errorf("the database refuses it with SQLSTATE %s, in words that are left out as they could show a secret", refusal.Code)
}
