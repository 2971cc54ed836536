package load

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for a system that has no zones of its own

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:$|t|,? +)`)
	yearLast  = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:$|,? +)`)
	withMonth = regexp.MustCompile(`^(?:(\d\d?)[- ]([a-z]+)|([a-z]+) (\d\d?),?)[- ](\d{4})(?:$|,? +)`)
	serial    = regexp.MustCompile(`^\d+(?:[.,]\d+)?$`)
	clock     = regexp.MustCompile(`^(\d\d?)(:\d\d)(?:(:\d\d)(?:(\.\d{1,6})\d*)?)?[ \x{202f}]*(am|pm)? *(z|utc|gmt|[+-][\d:]+)?$`)
	examples  = map[model.Kind]string{
		model.Date: "2030-12-31", model.Time: "18:30:00", model.Timestamp: "2030-12-31 18:30:00", model.Timestamptz: "2030-12-31T18:30:00Z",
	}
)

const wallLayout = "2006-01-02 15:04:05.999999"

func (d Dialect) location() (zone *time.Location, err error) {
	if d.TimeZone == "" {
		return nil, nil
	}
	if zone, err = time.LoadLocation(d.TimeZone); err != nil {
		return nil, fmt.Errorf("--time-zone cannot be %q; expected a name such as UTC or Europe/Berlin", d.TimeZone)
	}
	return zone, nil
}

// Time reads an instant as it would be read for a timestamptz column.
func (d Dialect) Time(text string) (time.Time, error) {
	zone, err := d.location()
	if err == nil {
		text, err = moment(model.Timestamptz, strings.TrimSpace(text), d.DateOrder, zone)
	}
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(wallLayout+"-07", text)
}

// moment spells a date or a time in ISO 8601, cut to the microsecond.
func moment(kind model.Kind, text, order string, zone *time.Location) (string, error) {
	date, rest, err := splitDate(strings.ToLower(text), order)
	if err != nil {
		return "", err
	}
	wall, offset, ok := splitClock(cmp.Or(rest, "0:00"))
	switch {
	case !ok, text == "", (date == "") != (kind == model.Time), kind == model.Time && offset != "":
		return "", errors.New("expected the form " + examples[kind])
	case kind == model.Time:
		return wall, nil
	case kind == model.Date && (strings.Trim(wall, "0:.") != "" || strings.Trim(offset, "+0:zutcgm") != ""):
		return "", errors.New("its time would be lost; give the date alone")
	case kind == model.Date:
		return date, nil
	case offset != "":
		utc, err := sqltype.Canonical(model.Type{Kind: model.Timestamptz}, date+" "+wall+offset)
		if kind == model.Timestamp { // the column holds UTC
			utc = strings.TrimSuffix(utc, "+00")
		}
		return utc, err
	case zone == nil && kind == model.Timestamp:
		return date + " " + wall, nil
	case zone == nil:
		return "", errors.New("it has no time zone; end it with Z or an offset such as +01:00, or pass --time-zone")
	}
	t, err := inZone(date+" "+wall, zone)
	if kind == model.Timestamp {
		return t.Format(wallLayout), err
	}
	return t.Format(wallLayout + "-07"), err
}

func splitDate(text, order string) (date, rest string, err error) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return m[1] + "-" + m[2] + "-" + m[3], text[len(m[0]):], nil
	}
	if m := withMonth.FindStringSubmatch(text); m != nil {
		for _, layout := range []string{"Jan", "January"} {
			if t, err := time.Parse(layout, m[2]+m[3]); err == nil {
				return fmt.Sprintf("%s-%d-%s", m[5], t.Month(), m[1]+m[4]), text[len(m[0]):], nil
			}
		}
	}
	m := yearLast.FindStringSubmatch(text)
	switch {
	case serial.MatchString(text):
		return "", "", errors.New("a bare number could count days or seconds from any date; format it as a date or a time, such as 2030-12-31 or 18:30")
	case m == nil:
		return "", text, nil
	case order == "dmy":
		return m[3] + "-" + m[2] + "-" + m[1], text[len(m[0]):], nil
	case order == "mdy":
		return m[3] + "-" + m[1] + "-" + m[2], text[len(m[0]):], nil
	}
	return "", "", errors.New("countries differ in whether the day or the month is first; pass --date-order dmy or --date-order mdy, or write it as 2030-12-31")
}

func splitClock(text string) (wall, offset string, ok bool) {
	m := clock.FindStringSubmatch(text)
	if m == nil {
		return "", "", false
	}
	hour, _ := strconv.Atoi(m[1])
	ok = m[5] == "" || hour >= 1 && hour <= 12
	switch m[5] {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	return strconv.Itoa(hour) + m[2] + cmp.Or(m[3], ":00") + m[4], m[6], ok
}

// inZone returns, in UTC, the one instant at which a zone's clocks show wall.
func inZone(wall string, zone *time.Location) (time.Time, error) {
	shown, err := time.Parse("2006-1-2 15:04:05", wall)
	if err != nil {
		return shown, errors.New("there is no such date or time")
	}
	instants := map[int]time.Time{}
	var found time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		_, offset := shown.Add(near).In(zone).Zone()
		t := shown.Add(-time.Duration(offset) * time.Second)
		if _, then := t.In(zone).Zone(); then == offset {
			instants[offset], found = t, t
		}
	}
	if len(instants) != 1 {
		return found, fmt.Errorf("the clocks of %s skip or repeat that time; end it with an offset such as +01:00", zone)
	}
	return found, nil
}
