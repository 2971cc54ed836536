package sqltype

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

const clockLayout = "15:04:05.999999"

var layouts = map[model.Kind]string{
	model.Date:        time.DateOnly,
	model.Time:        clockLayout,
	model.Timestamp:   time.DateOnly + " " + clockLayout,
	model.Timestamptz: time.DateOnly + " " + clockLayout + "-07",
}

var (
	relative = regexp.MustCompile(`\b(now|today|tomorrow|yesterday)\b`)
	moment   = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)?(?:(?:^|t| +)(\d\d?:\d\d)(:\d\d(?:\.\d{1,6})?)?)? *(z|utc|gmt|[+-](?:0\d|1[0-5])(?::?[0-5]\d)?)?$`)
	example  = time.Date(2030, 12, 31, 18, 30, 0, 0, time.UTC)
)

// canonicalMoment takes only ISO 8601, which no DateStyle reads differently.
func canonicalMoment(kind model.Kind, text string) (string, error) {
	switch {
	case relative.MatchString(text):
		return "", errors.New("it would be fixed at the time of the migration; in a DEFAULT, use now() or CURRENT_DATE")
	case kind == model.Time && slices.Contains([]string{"24:00", "24:00:00"}, text):
		return "24:00:00", nil
	case kind != model.Time && (text == "infinity" || text == "-infinity"):
		return text, nil
	case kind != model.Time && text == "epoch":
		return time.Unix(0, 0).UTC().Format(layouts[kind]), nil
	}
	malformed := fmt.Errorf("expected the form '%s'", example.Format(layouts[kind]))
	match := moment.FindStringSubmatch(text)
	if match == nil {
		return "", malformed
	}
	date, clock, seconds, zone := match[1], match[2], match[3], match[4]
	switch {
	case (date == "") != (kind == model.Time), clock == "" && kind == model.Time,
		clock != "" && kind == model.Date, zone != "" && kind != model.Timestamptz:
		return "", malformed
	case zone == "" && kind == model.Timestamptz:
		return "", errors.New("it would depend on each session's time zone; end it with an offset such as +00")
	}
	if !strings.ContainsAny(zone, "+-") {
		zone = "+00"
	}
	offset := (strings.ReplaceAll(zone, ":", "") + "00")[:len("+0000")]
	t, err := time.Parse("2006-1-2 15:04:05 -0700", fmt.Sprintf("%s %s%s %s", cmp.Or(date, "2000-1-1"), cmp.Or(clock, "0:00"), cmp.Or(seconds, ":00"), offset))
	if t = t.UTC(); err != nil || t.Year() < 1 || t.Year() > 9999 {
		return "", errors.New("there is no such date or time")
	}
	return t.Format(layouts[kind]), nil
}
