// Package schedule stores a queue's schedules and fires them.
package schedule

import (
	"context"
	"strings"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// Entry is a schedule to be stored.
type Entry struct {
	Namespace, Queue string
	Version          int
	Name             string // empty for the declared one
	Cron, TimeZone   string
	Message          []byte
}

// Set stores the entry. It first fires at the next instant by the database's clock.
func (e Entry) Set(ctx context.Context, db statement.DB) error {
	spec, err := cronspec.Parse(e.Cron, e.TimeZone)
	if err != nil {
		return err
	}
	queries := gen.New(db)
	now, err := queries.ScheduleClock(ctx)
	if err != nil {
		return err
	}
	first := spec.Next(time.UnixMicro(now))
	return queries.SetSchedule(ctx, gen.SetScheduleParams{
		Namespace: e.Namespace, Name: e.Queue, Version: int32(e.Version), Schedule: e.Name,
		// In one spelling, so that a change of spacing or of the zone's case does not count as a new schedule.
		Cron: strings.Join(strings.Fields(e.Cron), " "), TimeZone: spec.Zone(),
		Message: string(e.Message), FirstMicros: first.UnixMicro(), SecondMicros: spec.Next(first).UnixMicro(),
	})
}
