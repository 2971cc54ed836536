// Package cronspec reads cron schedules and finds the instants at which they fire.
package cronspec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	Doubt   *Doubt // nil if it fires as it reads
	Seconds bool   // it is written with six fields
	fields  *cron.SpecSchedule
	zone    *time.Location
}

// Parse reads five fields, six that begin with the second, or a word such as @daily. An empty zone is UTC.
func Parse(spec, zone string) (*Schedule, error) {
	words := strings.Fields(spec)
	seconds := len(words) == len(columns)
	if len(words) == len(columns)-1 && !strings.ContainsAny(words[0], "@=") {
		words = slices.Insert(words, 0, "0")
	}
	fields, err := parseFields(words, seconds)
	if err != nil && seconds {
		return nil, fmt.Errorf("the schedule %q, whose six fields begin with the second, %w", spec, err)
	} else if err != nil {
		return nil, fmt.Errorf("the schedule %q %w", spec, err)
	}
	s := &Schedule{fields: fields, Doubt: doubtOf(words), Seconds: seconds}
	if s.nextWall(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("the schedule %q never fires; choose a day that its months have", spec)
	}
	if s.zone, err = loadZone(zone); err != nil {
		return nil, err
	}
	return s, nil
}

func parseFields(words []string, sixWritten bool) (*cron.SpecSchedule, error) {
	switch {
	case len(words) > 0 && (strings.HasPrefix(words[0], "TZ=") || strings.HasPrefix(words[0], "CRON_TZ=")):
		return nil, errors.New("begins with a time zone; give that separately, as time_zone or Schedule.TimeZone")
	case len(words) > 0 && words[0] == "@every":
		return nil, errors.New("is an interval, which names no instants; write five fields, such as '*/15 * * * *' for every 15 minutes, or six, such as '*/10 * * * * *' for every 10 seconds")
	case len(words) > 0 && strings.HasPrefix(words[0], "@"):
		fields, err := standard(words)
		if err != nil {
			return nil, errors.New("is not known; use @hourly, @daily, @weekly, @monthly, @yearly or five fields")
		}
		return fields, nil
	case len(words) != len(columns):
		return nil, fmt.Errorf("needs 5 fields and has %d; write minute, hour, day of the month, month and day of the week, such as '0 9 * * mon', or 6 with the second before those", len(words))
	case words[month] == "?" && sixWritten:
		// Some schedulers put the year last, and ? for the day of the week. Read from the second, a daily one would fire hourly.
		return nil, errors.New(`has "?" for the month; if the last field is a year, remove it`)
	}
	plain := make([]string, len(words))
	for i, word := range words {
		var err error
		if plain[i], err = columns[i].read(word); err != nil {
			return nil, err
		}
	}
	return standard(plain)
}

var parser = cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

func standard(words []string) (*cron.SpecSchedule, error) {
	parsed, err := parser.Parse(strings.Join(words, " "))
	if err != nil {
		return nil, err
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("is not a calendar schedule")
	}
	return fields, nil
}
