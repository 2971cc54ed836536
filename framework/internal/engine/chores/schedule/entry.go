// Package schedule stores a queue's schedules and fires them.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// Entry is a schedule to be stored.
type Entry struct {
	Namespace, Queue string
	Version          int
	Name             string // empty for the declared one
	Cron, TimeZone   string
	Missed           cronspec.Missed
	Message          []byte
}

var errNotUpgraded = errors.New("the database's control tables are too old to store a choice for missed instants; run `qgen generate` and `qgen migrate`")

// Set stores the entry. It first fires at the next instant by the database's clock.
func (e Entry) Set(ctx context.Context, db statement.DB) error {
	spec, err := cronspec.Parse(e.Cron, e.TimeZone)
	if err != nil {
		return err
	}
	if e.Missed < cronspec.None || e.Missed > cronspec.MostMissed {
		return fmt.Errorf("the choice for missed instants is not valid; use MissedOnce, MissedNone, or MissedEach with a bound from 1 to %d", cronspec.MostMissed)
	}
	queries := gen.New(db)
	row := gen.SetScheduleParams{
		Namespace: e.Namespace, Name: e.Queue, Version: int32(e.Version), Schedule: e.Name, Missed: int32(e.Missed), Message: string(e.Message),
		// In one spelling, so that a change of spacing or of the zone's case does not count as a new schedule.
		Cron: strings.Join(strings.Fields(e.Cron), " "), TimeZone: spec.Zone(),
	}
	for {
		clock, err := queries.ScheduleClock(ctx)
		if err != nil {
			return err
		}
		if clock.Micros < row.SecondMicros {
			return nil // the last try was in time, so the row is newer code's
		}
		first := spec.Next(time.UnixMicro(clock.Micros))
		row.FirstMicros, row.SecondMicros = first.UnixMicro(), spec.Next(first).UnixMicro()
		if written, err := write(ctx, queries, row, clock.Upgraded); written > 0 || err != nil {
			return err
		}
	}
}

func write(ctx context.Context, queries *gen.Queries, row gen.SetScheduleParams, upgraded bool) (int64, error) {
	switch {
	case upgraded:
		return queries.SetSchedule(ctx, row)
	case cronspec.Missed(row.Missed) != cronspec.Once:
		return 0, errNotUpgraded
	}
	return queries.SetScheduleBeforeUpgrade(ctx, gen.SetScheduleBeforeUpgradeParams{
		Namespace: row.Namespace, Name: row.Name, Version: row.Version, Schedule: row.Schedule, Cron: row.Cron, TimeZone: row.TimeZone,
		Message: row.Message, FirstMicros: row.FirstMicros, SecondMicros: row.SecondMicros,
	})
}
