package codec

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Integer is the codec of smallint, integer and bigint.
func Integer[T int16 | int32 | int64]() Codec[T] {
	return Codec[T]{
		encode: func(v T) (string, error) { return strconv.FormatInt(int64(v), 10), nil },
		decode: func(text string) (T, error) {
			v, err := strconv.ParseInt(text, 10, 64)
			if err == nil && int64(T(v)) != v {
				err = fmt.Errorf("%d is out of range for %T", v, T(0))
			}
			return T(v), err
		},
	}
}

// Float is the codec of real and double precision, which have 32 and 64 bits.
func Float[T float32 | float64](bits int) Codec[T] {
	return Codec[T]{
		encode: func(v T) (string, error) { return strconv.FormatFloat(float64(v), 'g', -1, bits), nil },
		decode: func(text string) (T, error) {
			v, err := strconv.ParseFloat(text, bits)
			return T(v), err
		},
	}
}

// Boolean is the codec of boolean.
func Boolean() Codec[bool] {
	return Codec[bool]{
		encode: func(v bool) (string, error) { return strconv.FormatBool(v), nil },
		decode: strconv.ParseBool,
	}
}

var decimal = regexp.MustCompile(`^[+-]?(?:(\d+)\.?(\d*)|\.(\d+))$`)

// Numeric is the codec of numeric(precision, scale), or of any numeric if
// precision is zero. It refuses what PostgreSQL would round.
func Numeric(precision, scale int) Codec[string] {
	const maxWhole, maxFraction = 131072, 16383 // digits, of an unconstrained numeric
	var stored sqltext.Type
	if precision > 0 {
		stored = sqltext.Type{Base: "numeric", Modifiers: []int{precision, scale}}
	}
	return Codec[string]{
		stored: stored,
		least:  length[string],
		decode: asIs,
		encode: func(v string) (string, error) {
			if v == "NaN" || precision == 0 && (v == "Infinity" || v == "-Infinity") {
				return v, nil
			}
			parts := decimal.FindStringSubmatch(v)
			if parts == nil {
				return "", fmt.Errorf("%q is not a decimal number such as -12.50", plaintext.Cut(v, 40))
			}
			whole, fraction := parts[1], parts[2]+parts[3]
			if len(whole) > maxWhole || len(fraction) > maxFraction {
				return "", fmt.Errorf("the number has more digits than numeric holds (%d before the point, %d after)", maxWhole, maxFraction)
			}
			digits := whole + fraction
			if precision == 0 || strings.Trim(digits, "0") == "" {
				return v, nil
			}
			// The places of the first and the last digit that is not 0, as powers of ten.
			highest := len(strings.TrimLeft(digits, "0")) - len(fraction) - 1
			lowest := len(whole) - len(strings.TrimRight(digits, "0"))
			switch {
			case highest >= precision-scale:
				return "", fmt.Errorf("%s is too large for numeric(%d, %d)", plaintext.Cut(v, 40), precision, scale)
			case lowest < -scale:
				return "", fmt.Errorf("numeric(%d, %d) would round %s; round it first", precision, scale, plaintext.Cut(v, 40))
			}
			return v, nil
		},
	}
}
