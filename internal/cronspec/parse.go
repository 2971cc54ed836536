// Package cronspec reads cron schedules and finds the instants at which they fire.
package cronspec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/qgen-go/qgen/internal/plaintext"
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	fields *cron.SpecSchedule
	zone   *time.Location
}

// Parse reads five fields, or a word such as @daily. An empty zone is UTC.
func Parse(spec, zone string) (*Schedule, error) {
	fields, err := parseFields(strings.Fields(spec))
	if err != nil {
		return nil, fmt.Errorf("the schedule %q %w", spec, err)
	}
	s := &Schedule{fields: fields}
	if s.nextWall(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("the schedule %q never fires; choose a day that its months have", spec)
	}
	if s.zone, err = loadZone(zone); err != nil {
		return nil, err
	}
	return s, nil
}

// columns are the five fields, in order.
var columns = [...]struct{ name, values string }{
	{"minute", "0 to 59"},
	{"hour", "0 to 23"},
	{"day of the month", "1 to 31"},
	{"month", "1 to 12, or jan to dec"},
	{"day of the week", "0 (Sunday) to 6, or sun to sat"},
}

func parseFields(words []string) (*cron.SpecSchedule, error) {
	switch {
	case len(words) > 0 && (strings.HasPrefix(words[0], "TZ=") || strings.HasPrefix(words[0], "CRON_TZ=")):
		return nil, errors.New("begins with a time zone; give that separately, as time_zone or Schedule.TimeZone")
	case len(words) > 0 && words[0] == "@every":
		return nil, errors.New("is an interval, which names no instants; write five fields, such as '*/15 * * * *' for every 15 minutes")
	case len(words) > 0 && strings.HasPrefix(words[0], "@"):
		fields, err := standard(words)
		if err != nil {
			return nil, errors.New("is not known; use @hourly, @daily, @weekly, @monthly, @yearly or five fields")
		}
		return fields, nil
	case len(words) != len(columns):
		return nil, fmt.Errorf("needs 5 fields and has %d; write minute, hour, day of the month, month and day of the week, such as '0 9 * * mon'", len(words))
	}
	// Each field is tried alone, because the parser's errors do not say which one is wrong.
	for i, column := range columns {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[i] = words[i]
		if _, err := standard(alone); err != nil || misread(words[i]) {
			return nil, fmt.Errorf("has %q for the %s; use %s, in the forms *, a, a-b, */step, a-b/step and a,b",
				words[i], column.name, column.values)
		}
	}
	return standard(words)
}

// misread reports whether the parser would take a field and ignore a part of it.
func misread(field string) bool {
	for item := range strings.SplitSeq(field, ",") {
		if item == "" || strings.HasPrefix(item, "*-") || strings.HasPrefix(item, "?-") {
			return true
		}
	}
	return false
}

func standard(words []string) (*cron.SpecSchedule, error) {
	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	if err != nil {
		return nil, err
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("is not a calendar schedule")
	}
	return fields, nil
}

func loadZone(name string) (*time.Location, error) {
	if name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("the time zone %q differs from one machine to the next; name one, such as 'Europe/Paris'", name)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`cannot load the time zone %q (%s); use a name such as 'Europe/Paris' and, on a machine with no zone files, install tzdata or add import _ "time/tzdata" to the program`,
			name, plaintext.Line(err.Error()))
	}
	return zone, nil
}
