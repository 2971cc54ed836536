package sqltype

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/store/model"
)

// ErrNullElement says why an array in a message cannot hold NULL.
var ErrNullElement = errors.New("a Go slice cannot hold a NULL element")

// Fit checks that a column of type t, which has no domain, would store a
// constant unaltered, and that the column's Go type could then hold it.
func Fit(t model.Type, text string) error {
	text, err := Canonical(t, text)
	if err != nil {
		return err
	}
	if t.Array {
		return fitElements(t, text)
	}
	switch {
	case t.Kind == model.Inet && strings.Contains(text, "/"):
		return errors.New("inet holds one address in Go; use cidr for a network")
	case t.Kind == model.Interval && strings.Contains(text, "month"):
		return errors.New("a Go duration has no months or years; write it in days")
	case layouts[t.Kind] != "" && strings.HasSuffix(text, "infinity"):
		return errors.New("a Go time cannot be infinite; use NULL for no limit")
	case len(t.Modifiers) == 0:
		return nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if end := strings.IndexAny(fraction, "+ "); end >= 0 {
		fraction = fraction[:end]
	}
	places := len(strings.TrimRight(fraction, "0"))
	switch limit := t.Modifiers[0]; t.Kind {
	case model.Varchar, model.Char:
		if length := utf8.RuneCountInString(strings.TrimRight(text, " ")); length > limit {
			return fmt.Errorf("it has %d characters", length)
		}
	case model.Numeric:
		scale := t.Modifiers[1]
		if text != "NaN" && (len(strings.TrimLeft(whole, "-0")) > limit-scale || places > scale || strings.HasSuffix(text, "Infinity")) {
			return fmt.Errorf("expected at most %d digits before the point and %d after it", limit-scale, scale)
		}
	default:
		if places > limit {
			return fmt.Errorf("expected at most %d digits after the point", limit)
		}
	}
	return nil
}

func fitElements(t model.Type, text string) error {
	list, err := elements(text)
	t.Array = false
	for _, element := range list {
		if element == nil {
			return ErrNullElement
		}
		err = cmp.Or(err, Fit(t, *element))
	}
	return err
}
