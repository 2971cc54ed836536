package option

import (
	"github.com/qgen-go/qgen/internal/store/cronspec"
	"github.com/qgen-go/qgen/internal/store/model"
)

var missed = &Option{
	name: "missed",
	read: func(q *model.Queue, value string) error {
		choice, err := cronspec.ParseMissed(value)
		q.Options.Missed = int(choice)
		return err
	},
	needs:  need{[]string{schedule.name}, "there is no declared schedule, and a named one has Schedule.Missed; give cron a schedule, or remove this"},
	text:   func(q *model.Queue) string { return cronspec.Missed(q.Options.Missed).String() },
	change: change{added: "workers built with a qgen that does not know missed go on firing once for all missed instants until they are replaced"},
	glue:   func(q *model.Queue) []field { return []field{goValue("Missed", q.Options.Missed)} },
}
