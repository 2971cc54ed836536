package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/store/model"
)

var concurrency = &Option{
	name: "concurrency",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Concurrency, err = positive(value, 100_000)
		return err
	},
	text: func(q *model.Queue) string { return strconv.Itoa(q.Options.Concurrency) },
	glue: func(q *model.Queue) []field { return []field{goValue("Concurrency", q.Options.Concurrency)} },
}

var globalConcurrency = &Option{
	name: "global_concurrency",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.GlobalConcurrency, err = positive(value, 1_000_000)
		return err
	},
	text:    func(q *model.Queue) string { return strconv.Itoa(q.Options.GlobalConcurrency) },
	control: Control{Table: "qgen.slots", Transient: true},
	grants:  always(Grants{Worker: []Grant{{All, "qgen.slots"}}}),
	change:  change{added: ignoredByOld("global_concurrency")},
	glue: func(q *model.Queue) []field {
		return []field{goValue("GlobalConcurrency", q.Options.GlobalConcurrency)}
	},
}
