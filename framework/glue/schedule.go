package glue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/gen"
)

// SetSchedule stores a named schedule.
func (p *Producer[P]) SetSchedule(ctx context.Context, s framework.Schedule, params P) error {
	if p.db == nil {
		return errNoDatabase
	}
	entry := schedule.Entry{
		Namespace: p.namespace, Queue: p.queue.Name, Version: p.version, Name: s.Name, Cron: s.Cron, TimeZone: s.TimeZone,
	}
	err := checkScheduleName(s.Name)
	if err == nil {
		entry.Message, err = p.queue.Store(ctx, p.db, params)
	}
	if err == nil {
		err = entry.Set(ctx, p.db)
	}
	if err != nil {
		return p.failed("set a schedule of", err)
	}
	return nil
}

// RemoveSchedule removes a named schedule, and reports whether there was one.
func (p *Producer[P]) RemoveSchedule(ctx context.Context, name string) (found bool, err error) {
	if p.db == nil {
		return false, errNoDatabase
	}
	if err = checkScheduleName(name); err == nil {
		found, err = gen.New(p.db).RemoveSchedule(ctx, gen.RemoveScheduleParams{Namespace: p.namespace, Name: p.queue.Name, Schedule: name})
	}
	if err != nil {
		return false, p.failed("remove a schedule of", err)
	}
	return found, nil
}

// Schedules lists the queue's schedules by name.
func (p *Producer[P]) Schedules(ctx context.Context) ([]framework.Schedule, error) {
	if p.db == nil {
		return nil, errNoDatabase
	}
	rows, err := gen.New(p.db).ListSchedules(ctx, gen.ListSchedulesParams{Namespace: p.namespace, Name: p.queue.Name})
	if err != nil {
		return nil, p.failed("list the schedules of", err)
	}
	schedules := make([]framework.Schedule, len(rows))
	for i, row := range rows {
		schedules[i] = framework.Schedule{Name: row.Schedule, Cron: row.Cron, TimeZone: row.TimeZone}
		if row.NextMicros != 0 {
			schedules[i].Next = time.UnixMicro(row.NextMicros)
		}
	}
	return schedules, nil
}

func checkScheduleName(name string) error {
	const longest = 500 // well within what an index takes
	switch {
	case name == "":
		return errors.New("the name is empty; give one, or change the declared schedule with the queue's cron option")
	case len(name) > longest:
		return fmt.Errorf("the name takes %d bytes and the limit is %d; shorten it", len(name), longest)
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return fmt.Errorf("the name %q is not text that PostgreSQL can store; use UTF-8 with no NUL", name)
	}
	return nil
}
