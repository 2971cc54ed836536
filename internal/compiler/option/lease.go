package option

import (
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

var lease = &Option{
	name: "lease",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Lease, err = duration(value, time.Second, day)
		return err
	},
	text: func(q *model.Queue) string { return durationText(q.Options.Lease) },
	glue: func(q *model.Queue) []field { return []field{goDuration("Lease", q.Options.Lease)} },
}
