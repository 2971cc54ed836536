package option

import (
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

var expireAfter = &Option{
	name: "expire_after",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.ExpireAfter, err = durationOrNone(value, time.Millisecond, longest)
		return err
	},
	text: func(q *model.Queue) string { return durationText(q.Options.ExpireAfter) },
	sql: Slots{
		"retry time": `least(clock_timestamp() + q_input.q_delay, greatest(clock_timestamp(), m.q_enqueued_at + sqlc.arg(q_expire_after)::interval))`,
	},
	glue: func(q *model.Queue) []field { return []field{goDuration("ExpireAfter", q.Options.ExpireAfter)} },
}
