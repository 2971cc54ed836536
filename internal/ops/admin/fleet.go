package admin

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// Worker is a worker that has reported in the last few seconds.
type Worker struct {
	ID            string            `json:"id"`
	Namespace     string            `json:"namespace"`
	Host          string            `json:"host"`
	PID           int               `json:"pid"`
	StartedAt     time.Time         `json:"started_at"`
	SeenAt        time.Time         `json:"seen_at"`
	Notifications figures.Hearing   `json:"notifications"`
	Queues        []figures.Serving `json:"queues"`
}

// Workers lists the workers that are alive, in every namespace.
func Workers(ctx context.Context, db gen.DBTX) ([]Worker, error) {
	return decode[Worker](gen.New(db).Workers(ctx))
}

// History is what workers did in the steps of a stretch of time.
type History struct {
	Since time.Time // by the database's clock
	Step  time.Duration
	// Queues has, for each queue that a worker was busy in, the counts of every step.
	Queues map[string][]figures.Counts
}

// Recent returns the last so many steps, each a multiple of [figures.Step], for
// one queue of a namespace or, with no name, for each. A day is kept.
func Recent(ctx context.Context, db gen.DBTX, namespace, name string, step time.Duration, steps int) (History, error) {
	clock, err := gen.New(db).Clock(ctx)
	if err != nil {
		return History{}, err
	}
	until := clock.Time.Truncate(figures.Step)
	h := History{Since: until.Add(-step * time.Duration(steps)), Step: step, Queues: map[string][]figures.Counts{}}
	rows, err := decode[struct {
		figures.Counts
		Name string    `json:"name"`
		At   time.Time `json:"at"`
	}](gen.New(db).Figures(ctx, gen.FiguresParams{
		Namespace: namespace, Name: name, Step: step,
		Since: pgtype.Timestamptz{Time: h.Since, Valid: true}, Until: pgtype.Timestamptz{Time: until, Valid: true},
	}))
	for _, row := range rows {
		if h.Queues[row.Name] == nil {
			h.Queues[row.Name] = make([]figures.Counts, steps)
		}
		h.Queues[row.Name][row.At.Sub(h.Since)/step] = row.Counts
	}
	return h, err
}

// Schedule is a schedule of any queue.
type Schedule struct {
	Namespace, Queue string
	Name             string // empty for the declared one
	Cron, TimeZone   string
	Message          map[string]string // the text of each value, by column; nil if the role may not read it
	Next             time.Time
}

// Schedules lists up to most schedules, the next to fire first, with secret values hidden.
func Schedules(ctx context.Context, db txn.DB, most int) ([]Schedule, error) {
	rows, err := scheduleRows(ctx, gen.New(db), int32(most))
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

func scheduleRows(ctx context.Context, queries *gen.Queries, most int32) (rows []gen.AllSchedulesRow, err error) {
	reads, err := queries.ReadsStoredMessages(ctx)
	if err != nil {
		return nil, err
	} else if reads {
		return queries.AllSchedules(ctx, gen.AllSchedulesParams{Most: most})
	}
	bare, err := queries.AllSchedulesWithoutMessages(ctx, gen.AllSchedulesWithoutMessagesParams{Most: most})
	for _, r := range bare {
		rows = append(rows, gen.AllSchedulesRow{
			Namespace: r.Namespace, Name: r.Name, Schedule: r.Schedule, Cron: r.Cron, TimeZone: r.TimeZone, NextAt: r.NextAt, Message: "null",
		})
	}
	return rows, err
}

// Rate is what has changed a queue's declared rate.
type Rate struct {
	PerSecond float64       // set at run time, or zero
	Throttled time.Duration // how much longer a handler's Throttled holds the queue
}
