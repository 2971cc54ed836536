package load

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/model"
)

// GoJSON returns a reader of the JSON that encoding/json writes for a column's Go type.
// It gives the text that PostgreSQL will store unaltered.
func GoJSON(c admin.Column) func(raw string) (string, error) {
	r, column := &reader{fromGo: true}, columnOf(c)
	return func(raw string) (string, error) {
		if c.Array {
			return r.array(&column, raw)
		}
		return r.member(&column, raw)
	}
}

// goText respells the values that Go writes in a way of its own. A program means what it writes, so a number is not text.
func goText(c *column, text string, quoted bool) (string, error) {
	switch {
	case !quoted && (c.holdsText() || c.is(model.Bytea) || len(c.Labels) > 0):
		return text, errors.New("expected a string")
	case c.is(model.Bytea):
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return text, errors.New("expected base64")
		}
		return `\x` + hex.EncodeToString(data), nil
	case c.is(model.Interval) && !quoted:
		nanoseconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return text, errors.New("expected a whole number of nanoseconds")
		}
		const minute = 60_000_000_000
		return strconv.FormatInt(nanoseconds/minute, 10) + " minutes " + strconv.FormatInt(nanoseconds%minute/1000, 10) + " microseconds", nil
	}
	return text, nil
}
