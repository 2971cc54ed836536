package load

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

var (
	errShortened = errors.New("a spreadsheet often loses digits when it writes an exponent; format the column as text, and enter the number in full")
	errRounded   = errors.New("its last digits are not in the file, as a spreadsheet loses digits when it writes a large number with an exponent; " +
		"format the column as text or as a plain number, and enter a number of more than 15 digits again")
	errMarks = errors.New("its marks mean different things in different countries; pass --decimal point for 1,234.5 or --decimal comma for 1.234,5")

	exponent    = regexp.MustCompile(`^[+-]?[\d.,]+[eE][+-]?\d+$`)
	marked      = regexp.MustCompile(`^[+-]?[\d.,' ]*\d$`)
	thousandDot = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)
	zeroCents   = regexp.MustCompile(`^([+-]?\d+)\.00?$`)
	spacing     = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'", "−", "-")
	// The whole part, plain or in groups, and the fraction. Groups of two are India's.
	notations = map[string]*regexp.Regexp{
		"point": regexp.MustCompile(`^([+-]?(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}))(?:\.(\d+(?:[eE][+-]?\d+)?))?$`),
		"comma": regexp.MustCompile(`^([+-]?(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+))(?:,(\d+(?:[eE][+-]?\d+)?))?$`),
	}
	ungroup = strings.NewReplacer(",", "", ".", "", "'", "", " ", "")
)

// number spells a number as PostgreSQL does.
func (r *reader) number(c *column, text string, typed bool) (string, error) {
	whole, float := c.is(model.Smallint, model.Integer, model.Bigint), c.is(model.Real, model.Double)
	switch {
	case strings.Trim(text, "0123456789") == "":
		return text, nil
	case !typed && whole && strings.ContainsAny(text, ".eE"):
		return wholeNumber(text)
	case !typed:
		return text, nil
	}
	text = spacing.Replace(text)
	switch notation := notations[r.Decimal]; {
	case !float && exponent.MatchString(text):
		return exactly(text, r.Decimal, whole)
	case !float && !marked.MatchString(text):
		return "", errors.New("expected a number in digits, with no currency, percent sign or brackets")
	case notation != nil && strings.ContainsAny(text, ".,' "):
		match := notation.FindStringSubmatch(text)
		if match == nil {
			return "", errNotation(r.Decimal)
		}
		if text = ungroup.Replace(match[1]); match[2] != "" {
			text += "." + match[2]
		}
	case marked.MatchString(text) && (strings.ContainsAny(text, ",' ") || strings.Count(text, ".") > 1),
		thousandDot.MatchString(text) && (whole || r.dotMayGroup):
		return "", errMarks
	}
	if whole {
		text = zeroCents.ReplaceAllString(text, "$1")
	}
	return text, nil
}

// spreadsheetDigits is as many digits as a spreadsheet keeps of a number. It writes zeros for the rest.
const spreadsheetDigits = 15

// exactly reads a number with an exponent, if that gives every digit up to the units.
// 7.25E+00 and 1.25E+02 do; 1.25E+03 is also what a spreadsheet writes for 1254.
func exactly(text, decimal string, whole bool) (string, error) {
	mantissa, power, _ := strings.Cut(strings.ToUpper(text), "E")
	switch comma := strings.Contains(mantissa, ","); {
	case comma && decimal == "":
		return "", errMarks
	case comma && decimal == "point", strings.Contains(mantissa, ".") && decimal == "comma":
		return "", errNotation(decimal)
	}
	mantissa = strings.Replace(mantissa, ",", ".", 1)
	plain, err := sqltype.Canonical(model.Type{Kind: model.Numeric}, mantissa+"E"+power)
	if err != nil {
		return "", err
	}
	_, written, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(power) // Canonical has read it
	digits, fraction, _ := strings.Cut(plain, ".")
	switch fraction = strings.TrimRight(fraction, "0"); {
	case shift > len(written), len(strings.TrimPrefix(digits, "-")) > spreadsheetDigits:
		return "", errRounded
	case fraction == "":
		return digits, nil
	case whole:
		return "", errors.New("expected a whole number")
	}
	return digits + "." + fraction, nil
}

func errNotation(decimal string) error {
	return errors.New("it is not a number with a decimal " + decimal + "; correct it, or --decimal")
}

// wholeNumber reads a JSON number such as 12.0 or 1e3, whose writer held it in a float.
func wholeNumber(text string) (string, error) {
	plain, err := sqltype.Canonical(model.Type{Kind: model.Numeric}, text)
	digits, fraction, _ := strings.Cut(plain, ".")
	if err != nil || strings.Trim(fraction, "0") != "" {
		return "", errors.New("expected a whole number")
	}
	if f, _ := strconv.ParseFloat(digits, 64); math.Abs(f) >= 1<<53 {
		return "", errors.New("it may have been rounded; write all its digits, with no point or exponent")
	}
	return digits, nil
}
