package sqltype

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
)

var bits = map[model.Kind]int{
	model.Smallint: 16, model.Integer: 32, model.Bigint: 64, model.Real: 32, model.Double: 64,
}

func canonicalInteger(kind model.Kind, text string) (string, error) {
	n, err := strconv.ParseInt(text, 10, bits[kind])
	if err != nil {
		least := int64(-1) << (bits[kind] - 1)
		return "", fmt.Errorf("expected a whole number from %d to %d", least, ^least)
	}
	return strconv.FormatInt(n, 10), nil
}

var (
	decimal  = regexp.MustCompile(`^[+-]?(?:[0-9]+\.?([0-9]*)|\.([0-9]+))(?:[eE]([+-]?[0-9]{1,3}))?$`)
	specials = map[string]string{
		"nan": "NaN", "inf": "Infinity", "infinity": "Infinity", "+inf": "Infinity", "+infinity": "Infinity",
		"-inf": "-Infinity", "-infinity": "-Infinity",
	}
)

// canonicalNumber writes no exponent. A numeric keeps its trailing zeros, as
// it does in PostgreSQL.
func canonicalNumber(kind model.Kind, text string) (string, error) {
	if special, ok := specials[strings.ToLower(text)]; ok {
		return special, nil
	}
	match := decimal.FindStringSubmatch(text)
	exact, ok := new(big.Rat), false
	if match != nil {
		_, ok = exact.SetString(text)
	}
	if !ok {
		return "", errors.New("expected a number such as 12.5")
	}
	if kind == model.Numeric {
		exponent, _ := strconv.Atoi(match[3]) // zero if there is none
		return exact.FloatString(max(len(match[1]+match[2])-exponent, 0)), nil
	}
	f, err := strconv.ParseFloat(text, bits[kind])
	if err != nil || f == 0 && exact.Sign() != 0 {
		return "", errors.New("it is out of range")
	}
	return strconv.FormatFloat(f, 'f', -1, bits[kind]), nil
}
