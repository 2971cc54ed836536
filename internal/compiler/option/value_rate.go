package option

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

const (
	mostPerSecond = 1_000_000
	mostPerPeriod = 1_000_000_000 // fits an int anywhere
	longestPeriod = 365 * day
)

var (
	rateForm = regexp.MustCompile(`^\s*([0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})\s*/\s*(\S.*?)\s*$`)
	errRate  = errors.New("expected a count and a period, such as '20/s', '100/m' or '5/10s'")
)

// ParseRate reads a rate as a declaration spells it, such as 20/s or 5/10s.
func ParseRate(value string) (model.Rate, error) { return rate(value) }

// ParsePeriod reads a length of time as a declaration spells it, such as 90m or 7d.
func ParsePeriod(value string) (time.Duration, error) {
	return duration(value, time.Millisecond, 100*longestPeriod)
}

// rate reads 'count/period'. A period of one unit needs no number.
func rate(value string) (model.Rate, error) {
	match := rateForm.FindStringSubmatch(value)
	if match == nil {
		return model.Rate{}, errRate
	}
	period := match[2]
	if unit(period) >= 0 {
		period = "1" + period
	}
	per, err := duration(period, time.Millisecond, longestPeriod)
	if errors.Is(err, errDuration) {
		return model.Rate{}, errRate
	} else if err != nil {
		return model.Rate{}, fmt.Errorf("after the slash, %w", err)
	}
	count, _ := new(big.Rat).SetString(match[1])
	switch {
	case count.Sign() == 0:
		return model.Rate{}, errors.New("expected a count of at least 1; for no limit, remove the option")
	case count.Cmp(big.NewRat(mostPerSecond*per.Milliseconds(), 1000)) > 0:
		return model.Rate{}, fmt.Errorf("expected at most %d a second; for no limit, remove the option", mostPerSecond)
	case count.Cmp(big.NewRat(mostPerPeriod, 1)) > 0:
		return model.Rate{}, fmt.Errorf("expected a count of at most %d; use a shorter period", mostPerPeriod)
	case !count.IsInt():
		return model.Rate{}, fmt.Errorf("expected a whole count over a longer period, as in '%s'", wholeRate(count, per))
	}
	return model.Rate{Count: int(count.Num().Int64()), Per: per}, nil
}

// wholeRate spells the same rate with no fraction, or gives an example if that is out of range.
func wholeRate(count *big.Rat, per time.Duration) string {
	if count.Denom().Cmp(big.NewInt(int64(longestPeriod/per))) > 0 || count.Num().Cmp(big.NewInt(mostPerPeriod)) > 0 {
		return "5/10s"
	}
	return count.Num().String() + "/" + spell(per*time.Duration(count.Denom().Int64()))
}
