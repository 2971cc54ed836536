package codec

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5/pgtype"
)

// Row is a message or a result on its way to the database. It keeps the first error.
type Row struct {
	Values []pgtype.Text
	Bytes  int // never more than sqltext.MaxBytes
	Err    error
	// Result makes NULL of a zero value that SQL has no value for, such as an empty
	// string for a numeric. Get reads NULL as that zero value.
	Result bool
}

// Column is a codec that names its column in errors.
type Column[T any] struct {
	name   string
	codec  Codec[T]
	secret bool
}

// NewColumn names a codec.
func NewColumn[T any](name string, codec Codec[T]) Column[T] {
	return Column[T]{name: name, codec: codec}
}

// Secret returns the column with errors that say nothing of its values.
func (c Column[T]) Secret() Column[T] {
	c.secret = true
	return c
}

var errWithheld = errors.New("its value does not fit its type in Go or in the database; the column is secret, so the reason is withheld")

// withhold replaces an error, which may be the user's own and may quote the value.
func (c Column[T]) withhold(err error) error {
	switch {
	case !c.secret:
		return err
	case errors.Is(err, ErrNewer):
		return ErrNewer
	}
	return errWithheld
}

// Put adds a value to the row.
func (c Column[T]) Put(row *Row, v T) {
	var value pgtype.Text
	if row.Err == nil {
		var err error
		value.String, row.Bytes, err = c.codec.within(row.Bytes, v)
		switch value.Valid = err == nil; {
		case value.Valid:
		case !isZero(v):
			c.blame(&row.Err, err)
		case !row.Result:
			c.blame(&row.Err, fmt.Errorf("it is not set, and its zero value cannot be stored: %w", err))
		}
	}
	row.Values = append(row.Values, value)
}

func isZero[T any](v T) bool { return reflect.ValueOf(&v).Elem().IsZero() }

// PutIf adds a value to the row if it is present, and otherwise NULL.
func (c Column[T]) PutIf(row *Row, present bool, v T) {
	if present {
		c.Put(row, v)
	} else {
		row.Values = append(row.Values, pgtype.Text{})
	}
}

// PutPointer adds *v to the row, or NULL if v is nil.
func (c Column[T]) PutPointer(row *Row, v *T) {
	if v != nil {
		c.Put(row, *v)
	} else {
		row.Values = append(row.Values, pgtype.Text{})
	}
}

// Get reads a value; NULL is the zero value. The first error stays in unfit.
func (c Column[T]) Get(unfit *error, text pgtype.Text) (v T) {
	if !text.Valid {
		return v
	}
	defer func() {
		// The user's own type may do the decoding, and one message must not fail the rest.
		if p := recover(); p != nil {
			c.blame(unfit, fmt.Errorf("panic: %v", p))
		}
	}()
	v, err := c.codec.decode(text.String)
	c.blame(unfit, err)
	return v
}

// GetPointer is like Get, with nil for NULL.
func (c Column[T]) GetPointer(unfit *error, text pgtype.Text) *T {
	if !text.Valid {
		return nil
	}
	return new(c.Get(unfit, text))
}

func (c Column[T]) blame(first *error, err error) {
	if err != nil && *first == nil {
		*first = fmt.Errorf("column %q: %w", c.name, c.withhold(err))
	}
}
