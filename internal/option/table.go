package option

import (
	"errors"
	"time"

	"github.com/qgen-go/qgen/internal/model"
)

// definition is everything that the generator's front knows about one option.
type definition struct {
	name string
	// set parses the value into the queue, whose columns are already there.
	set func(q *model.Queue, value string) error
	// check runs if the option is declared, once all of the queue's are set.
	check func(q *model.Queue) error
}

const (
	day     = 24 * time.Hour
	longest = 3650 * day
)

var definitions = []definition{
	{name: "max_attempts", set: func(q *model.Queue, value string) (err error) {
		q.Options.MaxAttempts, err = integer(value, 1, 32767)
		return err
	}},
	{name: "backoff", set: func(q *model.Queue, value string) (err error) {
		q.Options.BackoffMin, q.Options.BackoffMax, err = durationRange(value, time.Millisecond, 365*day)
		return err
	}, check: func(q *model.Queue) error {
		if q.Options.BackoffMin > q.Options.BackoffMax {
			return errors.New("expected the shorter wait first, as in '1s..6h'")
		}
		return nil
	}},
	{name: "expire_after", set: func(q *model.Queue, value string) (err error) {
		q.Options.ExpireAfter, err = durationOrNone(value, time.Millisecond, longest)
		return err
	}},
	{name: "timeout", set: func(q *model.Queue, value string) (err error) {
		q.Options.Timeout, err = durationOrNone(value, time.Millisecond, 365*day)
		return err
	}},
	{name: "lease", set: func(q *model.Queue, value string) (err error) {
		q.Options.Lease, err = duration(value, time.Second, day)
		return err
	}},
	{name: "concurrency", set: func(q *model.Queue, value string) (err error) {
		q.Options.Concurrency, err = integer(value, 1, 100_000)
		return err
	}},
	{name: "retain", set: func(q *model.Queue, value string) (err error) {
		q.Options.Retain, err = durationOrNone(value, time.Millisecond, longest)
		return err
	}},
}

// unsupported are the names set aside for options that this version lacks.
var unsupported = []string{
	"delivery", "cancel_unless", "batch", "batch_wait", "rate", "global_concurrency",
	"key", "key_concurrency", "key_rate", "ordered", "on_dead", "priorities",
	"on_duplicate", "unique_while", "cron", "time_zone", "result", "on_finish",
	"groups", "trace", "shards",
}
