package option

import (
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

var timeout = &Option{
	name: "timeout",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Timeout, err = durationOrNone(value, time.Millisecond, 365*day)
		return err
	},
	text: func(q *model.Queue) string { return durationText(q.Options.Timeout) },
	glue: func(q *model.Queue) []field { return []field{goDuration("Timeout", q.Options.Timeout)} },
}
