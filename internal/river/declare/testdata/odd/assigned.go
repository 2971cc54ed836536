package odd

import (
	"context"
	"encoding/json"
	"flag"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverlog"
	"github.com/riverqueue/river/rivertype"
)

type Bill struct{ Order int64 }

func (Bill) Kind() string            { return "bill" }
func (Bill) Hooks() []rivertype.Hook { return nil }
func (Bill) SequenceOpts() int       { return 0 }

func assigned(order int64) river.InsertManyParams {
	opts := river.InsertOpts{Tags: []string{"shop"}}
	opts.MaxAttempts = 1
	opts.UniqueOpts.ByArgs = true
	opts.ScheduledAt = time.Now()
	return river.InsertManyParams{Bill{order}, &opts}
}

type Builder struct{ river.InsertOpts }

func (b *Builder) Once() { b.MaxAttempts = 1 }

type Defaults struct{}

func (Defaults) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 9} }

func configure(ctx context.Context, client *river.Client[pgx.Tx]) {
	config.RescueStuckJobsAfter = time.Minute
	flag.DurationVar(&config.FetchCooldown, "cooldown", 0, "")
	client.JobCancel(ctx, 1)
}

type BillWorker struct{ river.WorkerDefaults[Bill] }

func (BillWorker) Timeout(*river.Job[Bill]) time.Duration { return time.Hour }

func (BillWorker) Work(ctx context.Context, job *river.Job[Bill]) error {
	riverlog.Logger(ctx).Info(job.Queue, "id", job.JobRow.ID)
	riverlog.Logger(ctx).Info("again")
	return tired(job.JobRow)
}

func tired(row *rivertype.JobRow) error {
	var metadata struct {
		Snoozes int `json:"snoozes"`
	}
	return json.Unmarshal(row.Metadata, &metadata)
}

// River does not call an InsertOpts that returns a pointer.
type Unheard struct{ N int }

func (Unheard) Kind() string { return "unheard" }
func (Unheard) InsertOpts() *river.InsertOpts {
	return &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
}

type Halved struct{ N int }

func (Halved) Kind() string                  { return "halved" }
func (*Halved) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 2} }

var once = &river.InsertOpts{MaxAttempts: 1}

func shared(args river.JobArgs) []river.InsertManyParams {
	return []river.InsertManyParams{{Args: Halved{}, InsertOpts: once}, {Args: args, InsertOpts: once}}
}
