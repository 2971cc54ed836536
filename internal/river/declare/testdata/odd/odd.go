// Package odd has the jobs that cannot be carried over whole.
package odd

import (
	"context"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/qgen-go/qgen/examples/fromriver/jobs"
)

const attempts = 3

type Hourly struct{ N uint64 }

func (*Hourly) Kind() string { return "hourly" }
func (*Hourly) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: attempts * 2, Queue: "slow", UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: time.Hour}}
}

type Live struct {
	Select string
	Tags   []string
}

func (Live) Kind() string          { return "live-job" }
func (Live) KindAliases() []string { return []string{"alive"} }
func (Live) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
}

type Twin struct{}

func (Twin) Kind() string { return "live.job" }
func (Twin) InsertOpts() river.InsertOpts {
	if len(os.Args) > 1 {
		return river.InsertOpts{MaxAttempts: 2}
	}
	return river.InsertOpts{}
}

type Inside struct {
	Account struct {
		ID int `river:"unique"`
	}
	Note string
}

func (Inside) Kind() string { return "inside'); DROP TABLE x;\n--" }
func (Inside) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: len(os.Args), UniqueOpts: river.UniqueOpts{ByArgs: true}}
}

type Clash struct {
	A int `json:"a_b"`
	B int `json:"ab"`
}

func (Clash) Kind() string { return "client" }

type Dynamic struct{ Name string }

func (d Dynamic) Kind() string { return d.Name }

type Generic[T any] struct{ Value T }

func (Generic[T]) Kind() string { return "generic" }

type Shape struct{ Sides int }

func (Shape) Kind() string { return "shape" }

var config = river.Config{JobTimeout: time.Hour}

func work(ctx context.Context, job *river.Job[Clash], opts river.InsertOpts) {
	client := river.ClientFromContext[pgx.Tx](ctx)
	client.Insert(ctx, Clash{A: len(job.Metadata)}, &river.InsertOpts{Priority: 2, MaxAttempts: 7})
	client.Insert(ctx, Dynamic{}, nil)
	client.Insert(ctx, jobs.EmailArgs{}, nil)
	opts = river.InsertOpts{Priority: 3}
}

type Earlier struct {
	*Hourly
	Gone string
}

var _ river.WorkerDefaults[Earlier]

type base struct {
	Account int `river:"unique"`
}

// River does not see the tag in base, and goes by all of the arguments.
type Based struct {
	base
	Page int
}

func (Based) Kind() string { return "based" }
func (Based) InsertOpts() river.InsertOpts {
	return river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
}

type Spaced struct {
	A int `river:"unique"`
	B int `river:"other, unique"`
	C int
}

func (Spaced) Kind() string { return "spaced" }
func (Spaced) InsertOpts() river.InsertOpts {
	return river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
}
