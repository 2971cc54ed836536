package option

import (
	"errors"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

var maxAttempts = &Option{
	name: "max_attempts",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.MaxAttempts, err = positive(value, 32767)
		return err
	},
	text: func(q *model.Queue) string { return strconv.Itoa(q.Options.MaxAttempts) },
	glue: func(q *model.Queue) []field { return []field{goValue("MaxAttempts", q.Options.MaxAttempts)} },
}

var backoff = &Option{
	name: "backoff",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.BackoffMin, q.Options.BackoffMax, err = durationRange(value, time.Millisecond, 365*day)
		return err
	},
	check: func(q *model.Queue) error {
		if q.Options.BackoffMin > q.Options.BackoffMax {
			return errors.New("expected the shorter wait first, as in '1s..6h'")
		}
		return nil
	},
	text: func(q *model.Queue) string {
		return durationText(q.Options.BackoffMin) + ".." + durationText(q.Options.BackoffMax)
	},
	glue: func(q *model.Queue) []field {
		return []field{goDuration("BackoffMin", q.Options.BackoffMin), goDuration("BackoffMax", q.Options.BackoffMax)}
	},
}
