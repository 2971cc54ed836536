package sqltype

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// An interval's three fields never carry into each other.
const (
	months = iota
	days
	micros
)

const microsPerDay = 86400e6

type intervalUnit struct {
	field int
	size  int64
	names string
}

var intervalUnits = []intervalUnit{
	{months, 12000, "millennium millennia mil mils"},
	{months, 1200, "century centuries c cent"},
	{months, 120, "decade decades dec decs"},
	{months, 12, "year years y yr yrs"},
	{months, 1, "month months mon mons"},
	{days, 7, "week weeks w"},
	{days, 1, "day days d"},
	{micros, 3600e6, "hour hours h hr hrs"},
	{micros, 60e6, "minute minutes m min mins"},
	{micros, 1e6, "second seconds s sec secs"},
	{micros, 1e3, "millisecond milliseconds ms msec msecs"},
	{micros, 1, "microsecond microseconds us usec usecs"},
}

var (
	isoInterval   = regexp.MustCompile(`^p(?:([-\d.]+)y)?(?:([-\d.]+)m)?(?:([-\d.]+)w)?(?:([-\d.]+)d)?(?:t(?:([-\d.]+)h)?(?:([-\d.]+)m)?(?:([-\d.]+)s)?)?$`)
	intervalClock = regexp.MustCompile(`([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?`)
	intervalTerm  = regexp.MustCompile(`^([+-]?(?:\d+(?:\.\d+)?|\.\d+)) *([a-z]+|$)[ ,]*`)
	errInterval   = errors.New("expected a form such as '90 seconds', '1 day 2 hours' or '01:30:00'")
)

func canonicalInterval(text string) (string, error) {
	text, ago := strings.CutSuffix(strings.TrimLeft(text, "@ "), " ago")
	fields, err := addTerms(spellUnits(text))
	if err != nil {
		return "", err
	}
	var whole [3]int64
	for i, field := range fields {
		if !field.IsInt() || !field.Num().IsInt64() {
			return "", errors.New("expected whole months and whole microseconds, within range")
		}
		if whole[i] = field.Num().Int64(); i != micros && max(whole[i], -whole[i]) > math.MaxInt32 {
			return "", errors.New("it is out of range")
		}
		if ago {
			whole[i] = -whole[i]
		}
	}
	return formatInterval(whole), nil
}

// spellUnits rewrites the ISO 8601 and clock forms as numbers with units.
func spellUnits(text string) string {
	if match := isoInterval.FindStringSubmatch(text); match != nil {
		var terms []string
		for i, unit := range []string{"y", "mon", "w", "d", "h", "m", "s"} {
			if match[i+1] != "" {
				terms = append(terms, match[i+1]+unit)
			}
		}
		return strings.Join(terms, " ")
	}
	return intervalClock.ReplaceAllString(text, "${1}${2}h ${1}${3}m ${1}0${4}s")
}

func addTerms(text string) (fields [3]*big.Rat, err error) {
	fields = [3]*big.Rat{{}, {}, {}}
	var used []int
	for text != "" || len(used) == 0 {
		match := intervalTerm.FindStringSubmatch(text)
		if match == nil {
			return fields, errInterval
		}
		i := slices.IndexFunc(intervalUnits, func(u intervalUnit) bool {
			return slices.Contains(strings.Fields(u.names), cmp.Or(match[2], "s"))
		})
		if i < 0 || slices.Contains(used, i) {
			return fields, errInterval
		}
		unit := intervalUnits[i]
		amount, _ := new(big.Rat).SetString(match[1])
		amount.Mul(amount, big.NewRat(unit.size, 1))
		if unit.field == days { // part of a day is so many microseconds
			whole := new(big.Rat).SetInt(new(big.Int).Quo(amount.Num(), amount.Denom()))
			amount.Sub(amount, whole)
			fields[micros].Add(fields[micros], amount.Mul(amount, big.NewRat(microsPerDay, 1)))
			amount = whole
		}
		fields[unit.field].Add(fields[unit.field], amount)
		used, text = append(used, i), text[len(match[0]):]
	}
	return fields, nil
}

// formatInterval signs every term after a negative one, because under one
// IntervalStyle a leading minus would otherwise apply to them all.
func formatInterval(fields [3]int64) string {
	var terms []string
	sign := ""
	add := func(amount, unit string) {
		switch {
		case amount == "0":
			return
		case amount[0] == '-':
			sign = "+"
		default:
			amount = sign + amount
		}
		if strings.TrimLeft(amount, "+-") != "1" {
			unit += "s"
		}
		terms = append(terms, amount+" "+unit)
	}
	seconds := big.NewRat(fields[micros]%60e6, 1e6).FloatString(6)
	add(fmt.Sprint(fields[months]), "month")
	add(fmt.Sprint(fields[days]), "day")
	add(fmt.Sprint(fields[micros]/3600e6), "hour")
	add(fmt.Sprint(fields[micros]%3600e6/60e6), "minute")
	add(strings.TrimSuffix(strings.TrimRight(seconds, "0"), "."), "second")
	return cmp.Or(strings.Join(terms, " "), "0 seconds")
}
