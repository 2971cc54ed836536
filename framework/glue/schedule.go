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
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// Schedules sets and lists the schedules of a client's queue.
type Schedules struct{ client *Client }

// Set stores a named schedule.
func (s Schedules) Set(ctx context.Context, given framework.Schedule, message *Row) error {
	if s.client.sender.db == nil {
		return errNoDatabase
	}
	entry := schedule.Entry{
		Namespace: s.client.queue.Namespace, Queue: s.client.queue.Name, Version: s.client.version, Name: given.Name, Cron: given.Cron, TimeZone: given.TimeZone,
		Missed: cronspec.Missed(given.Missed),
	}
	err := checkScheduleName(given.Name)
	if err == nil {
		entry.Message, err = s.client.queue.Store(ctx, s.client.sender.db, message)
	}
	if err == nil {
		err = entry.Set(ctx, s.client.sender.db)
	}
	if err != nil {
		return s.client.failed("set a schedule of", err)
	}
	return nil
}

// Remove removes a named schedule, and reports whether there was one.
func (s Schedules) Remove(ctx context.Context, name string) (found bool, err error) {
	if s.client.sender.db == nil {
		return false, errNoDatabase
	}
	if err = checkScheduleName(name); err == nil {
		found, err = gen.New(s.client.sender.db).RemoveSchedule(ctx, gen.RemoveScheduleParams{Namespace: s.client.queue.Namespace, Name: s.client.queue.Name, Schedule: name})
	}
	if err != nil {
		return false, s.client.failed("remove a schedule of", err)
	}
	return found, nil
}

// List lists the queue's schedules by name.
func (s Schedules) List(ctx context.Context) ([]framework.Schedule, error) {
	if s.client.sender.db == nil {
		return nil, errNoDatabase
	}
	rows, err := gen.New(s.client.sender.db).ListSchedules(ctx, gen.ListSchedulesParams{Namespace: s.client.queue.Namespace, Name: s.client.queue.Name})
	if err != nil {
		return nil, s.client.failed("list the schedules of", err)
	}
	schedules := make([]framework.Schedule, len(rows))
	for i, row := range rows {
		schedules[i] = framework.Schedule{Name: row.Schedule, Cron: row.Cron, TimeZone: row.TimeZone, Missed: framework.Missed(row.Missed)}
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
