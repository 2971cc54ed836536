package option

import "github.com/qgen-go/qgen/internal/store/model"

const overridden = "a rate given to SetRate stays in force over the declared one, until ResetRate"

var queueRate = &Option{
	name: "rate",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Rate, err = rate(value)
		return err
	},
	text:    func(q *model.Queue) string { return rateText(q.Options.Rate) },
	control: Control{Table: "qgen.rates"},
	grants: always(Grants{
		Producer: []Grant{controlNamespace, {Write, "qgen.rates"}},
		Worker:   []Grant{{Write, "qgen.rates"}},
	}),
	change: change{added: ignoredByOld("rate"), rows: func(c *Change) {
		if c.keeps("rate") && c.Changed("rate") {
			c.Note(overridden)
		}
	}},
	glue: func(q *model.Queue) []field {
		return []field{goValue("RateCount", q.Options.Rate.Count), goDuration("RatePer", q.Options.Rate.Per)}
	},
}
