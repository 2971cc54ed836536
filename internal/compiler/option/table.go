package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

// definition is everything that the generator's front knows about one option.
type definition struct {
	name string
	// set parses the value into the queue, whose columns are already there.
	set func(q *model.Queue, value string) error
	// check runs if the option is declared, once all of the queue's are set.
	check func(q *model.Queue) error
}

// CancelUnless names the option whose value is SQL.
const CancelUnless = "cancel_unless"

const (
	day     = 24 * time.Hour
	longest = 3650 * day
)

var definitions = slices.Concat(basics, flow, []definition{shards})

var basics = []definition{
	{name: "max_attempts", set: func(q *model.Queue, value string) (err error) {
		q.Options.MaxAttempts, err = positive(value, 32767)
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
		q.Options.Concurrency, err = positive(value, 100_000)
		return err
	}},
	{name: "retain", set: func(q *model.Queue, value string) (err error) {
		q.Options.Retain, err = durationOrNone(value, time.Millisecond, longest)
		return err
	}},
	{name: "delivery", set: func(q *model.Queue, value string) (err error) {
		q.Options.Delivery, err = oneOf(value, model.AtLeastOnce, model.AtMostOnce, model.Transactional)
		return err
	}},
	// The checker rewrites the condition once it knows every table.
	{name: CancelUnless, set: func(q *model.Queue, value string) error {
		if q.Options.CancelUnless = value; strings.TrimSpace(value) == "" {
			return errors.New("expected an SQL condition in quotes, such as 'expires_at > now()'")
		}
		return nil
	}},
	{name: "batch", set: func(q *model.Queue, value string) (err error) {
		q.Options.Batch, err = positive(value, 10_000)
		return err
	}},
	{name: "batch_wait", set: func(q *model.Queue, value string) (err error) {
		q.Options.BatchWait, err = duration(value, time.Millisecond, time.Hour)
		return err
	}, check: func(q *model.Queue) error {
		switch o := q.Options; {
		case o.Batch == 0:
			return errors.New("there is no batch to wait for; set batch too, or remove this")
		case o.ExpireAfter > 0 && o.BatchWait >= o.ExpireAfter:
			return fmt.Errorf("expected less than expire_after, %s, or messages would expire while they wait", spell(o.ExpireAfter))
		}
		return nil
	}},
	{name: "rate", set: func(q *model.Queue, value string) (err error) {
		q.Options.Rate, err = rate(value)
		return err
	}},
	{name: "global_concurrency", set: func(q *model.Queue, value string) (err error) {
		q.Options.GlobalConcurrency, err = positive(value, 1_000_000)
		return err
	}},
}
