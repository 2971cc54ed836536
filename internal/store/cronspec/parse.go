// Package cronspec reads cron schedules and finds the instants at which they fire.
package cronspec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	Doubt  *Doubt // nil if it fires as it reads
	fields *cron.SpecSchedule
	zone   *time.Location
}

// Parse reads five fields, or a word such as @daily. An empty zone is UTC.
func Parse(spec, zone string) (*Schedule, error) {
	words := strings.Fields(spec)
	fields, err := parseFields(words)
	if err != nil {
		return nil, fmt.Errorf("the schedule %q %w", spec, err)
	}
	s := &Schedule{fields: fields, Doubt: doubtOf(words)}
	if s.nextWall(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("the schedule %q never fires; choose a day that its months have", spec)
	}
	if s.zone, err = loadZone(zone); err != nil {
		return nil, err
	}
	return s, nil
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
	plain := make([]string, len(words))
	for i, word := range words {
		var err error
		if plain[i], err = columns[i].read(word); err != nil {
			return nil, err
		}
	}
	return standard(plain)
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
