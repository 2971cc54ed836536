package option

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/store/model"
)

var batch = &Option{
	name: "batch",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Batch, err = positive(value, 10_000)
		return err
	},
	text: func(q *model.Queue) string { return strconv.Itoa(q.Options.Batch) },
	glue: func(q *model.Queue) []field { return []field{goValue("Batch", q.Options.Batch)} },
}

var batchWait = &Option{
	name: "batch_wait",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.BatchWait, err = duration(value, time.Millisecond, time.Hour)
		return err
	},
	text: func(q *model.Queue) string { return durationText(q.Options.BatchWait) },
	check: func(q *model.Queue) error {
		switch o := q.Options; {
		case o.Batch == 0:
			return errors.New("there is no batch to wait for; set batch too, or remove this")
		case o.ExpireAfter > 0 && o.BatchWait >= o.ExpireAfter:
			return fmt.Errorf("expected less than expire_after, %s, or messages would expire while they wait", spell(o.ExpireAfter))
		}
		return nil
	},
	glue: func(q *model.Queue) []field { return []field{goDuration("BatchWait", q.Options.BatchWait)} },
}
