package admin

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Schedule is a schedule of any queue.
type Schedule struct {
	Namespace, Queue string
	Name             string // empty for the declared one
	Cron, TimeZone   string
	Message          map[string]string // the text of each value, by column; nil if the role may not read it
	Next             time.Time
}

// Schedules lists up to most schedules after some that it skips, the next to fire first, with secret values hidden.
func Schedules(ctx context.Context, db txn.DB, skip, most int) ([]Schedule, error) {
	rows, err := scheduleRows(ctx, gen.New(db), gen.AllSchedulesParams{Skip: int32(skip), Most: int32(most)})
	if err != nil {
		return nil, err
	}
	queues, err := Queues(ctx, db)
	if err != nil {
		return nil, err
	}
	schedules := make([]Schedule, len(rows))
	for i, r := range rows {
		schedules[i] = Schedule{Namespace: r.Namespace, Queue: r.Name, Name: r.Schedule, Cron: r.Cron, TimeZone: r.TimeZone, Next: r.NextAt.Time}
		if err := json.Unmarshal([]byte(r.Message), &schedules[i].Message); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(queues, func(q *Queue) bool { return q.Namespace == r.Namespace && q.Name == r.Name }); at >= 0 {
			concealStored(queues[at], schedules[i].Message)
		}
	}
	return schedules, nil
}

func scheduleRows(ctx context.Context, queries *gen.Queries, page gen.AllSchedulesParams) (rows []gen.AllSchedulesRow, err error) {
	reads, err := queries.ReadsStoredMessages(ctx)
	if err != nil {
		return nil, err
	} else if reads {
		return queries.AllSchedules(ctx, page)
	}
	bare, err := queries.AllSchedulesWithoutMessages(ctx, gen.AllSchedulesWithoutMessagesParams(page))
	for _, r := range bare {
		rows = append(rows, gen.AllSchedulesRow{
			Namespace: r.Namespace, Name: r.Name, Schedule: r.Schedule, Cron: r.Cron, TimeZone: r.TimeZone, NextAt: r.NextAt, Message: "null",
		})
	}
	return rows, err
}

// Overdue is the schedules of a queue that should have fired.
type Overdue struct {
	Count   int64
	Longest time.Duration
}

// Overdue finds the schedules that have been due for longer than grace.
func (q *Queue) Overdue(ctx context.Context, grace time.Duration) (Overdue, error) {
	if !q.Has("cron") {
		return Overdue{}, nil
	}
	row, err := gen.New(q.db).OverdueSchedules(ctx, gen.OverdueSchedulesParams{Namespace: q.Namespace, Name: q.Name, Grace: grace})
	return Overdue{row.N, seconds(row.Seconds)}, err
}
