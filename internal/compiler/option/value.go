package option

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

const (
	day     = 24 * time.Hour
	longest = 3650 * day
)

func positive(value string, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("expected a whole number from 1 to %d", most)
	}
	return n, nil
}

func oneOf[T ~string](value string, choices ...T) (T, error) {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(value), string(choice)) {
			return choice, nil
		}
		quoted[i] = "'" + string(choice) + "'"
	}
	return "", errors.New("expected " + plaintext.Either(quoted))
}

// latter reports whether the value is the second of two choices.
func latter(value, no, yes string) (bool, error) {
	choice, err := oneOf(value, no, yes)
	return choice == yes, err
}

func boolean(value string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

// units are in descending order, each with its short name first.
var units = []struct {
	size  time.Duration
	names []string
}{
	{7 * day, []string{"w", "week", "weeks"}},
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms", "msec", "msecs", "millisecond", "milliseconds"}},
}

var (
	term        = regexp.MustCompile(`^([0-9]{1,30}(?:\.[0-9]{1,30})?)\s*([A-Za-z]+)\s*`)
	errDuration = errors.New("expected a duration in ms, s, m, h, d or w, such as '30s' or '1h30m'")
)

// duration adds up its terms exactly, so that no size of input can overflow.
func duration(value string, least, most time.Duration) (time.Duration, error) {
	total, smallest := new(big.Rat), -1
	for rest := strings.TrimSpace(value); rest != "" || smallest < 0; {
		match := term.FindStringSubmatch(rest)
		// A capital M could as well mean months.
		if match == nil || match[2] == "M" || unit(match[2]) <= smallest {
			return 0, errDuration
		}
		smallest = unit(match[2])
		count, _ := new(big.Rat).SetString(match[1])
		total.Add(total, count.Mul(count, big.NewRat(units[smallest].size.Milliseconds(), 1)))
		rest = rest[len(match[0]):]
	}
	if total.Cmp(big.NewRat(least.Milliseconds(), 1)) < 0 || total.Cmp(big.NewRat(most.Milliseconds(), 1)) > 0 {
		return 0, fmt.Errorf("expected a duration from %s to %s", spell(least), spell(most))
	}
	if !total.IsInt() {
		return 0, errors.New("expected a whole number of milliseconds")
	}
	return time.Duration(total.Num().Int64()) * time.Millisecond, nil
}

// unit is the index in units of the one named, or -1.
func unit(name string) int {
	for i, u := range units {
		for _, known := range u.names {
			if strings.EqualFold(name, known) {
				return i
			}
		}
	}
	return -1
}

// spell writes whole milliseconds in the largest unit that divides them.
func spell(d time.Duration) string {
	i := 0
	for d%units[i].size != 0 {
		i++
	}
	return strconv.FormatInt(int64(d/units[i].size), 10) + units[i].names[0]
}

// durationOrNone gives zero for 'none'.
func durationOrNone(value string, least, most time.Duration) (time.Duration, error) {
	if strings.EqualFold(strings.TrimSpace(value), "none") {
		return 0, nil
	}
	d, err := duration(value, least, most)
	if err != nil {
		return 0, fmt.Errorf("%w, or 'none'", err)
	}
	return d, nil
}

// durationRange reads 'from..to', or one duration that stands for both.
func durationRange(value string, least, most time.Duration) (from, to time.Duration, err error) {
	first, second, isRange := strings.Cut(value, "..")
	if !isRange {
		second = first
	}
	if from, err = duration(first, least, most); err == nil {
		to, err = duration(second, least, most)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("%w, or two as in '1s..6h'", err)
	}
	return from, to, nil
}
