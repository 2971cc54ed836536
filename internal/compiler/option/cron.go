package option

import (
	"errors"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/cronspec"
	"github.com/qgen-go/qgen/internal/store/model"
)

var cron = &Option{
	name: "cron",
	read: readCron,
	check: func(q *model.Queue) error {
		for _, c := range q.Columns {
			if q.Options.Cron != model.NamedSchedules && !c.Nullable() && c.Fallback() == "" {
				return fmt.Errorf("a declared schedule has no value for %s; give it a DEFAULT, let it be NULL, or write cron = 'named' and add schedules at run time", sqltext.Name(c.Name))
			}
		}
		return nil
	},
	text:    func(q *model.Queue) string { return q.Options.Cron },
	columns: []storage.Column{{Name: "q_scheduled_at", Type: "timestamptz"}},
	control: Control{Table: "qgen.schedules", Messages: "message"},
	grants: func(_ *model.Schema, q *model.Queue) Grants {
		schedules := Grant{All, "qgen.schedules"}
		return Grants{Producer: []Grant{controlNamespace, schedules}, Worker: []Grant{schedules}, Feeds: []*model.Queue{q}}
	},
	change: change{
		added:  "running workers fire no schedule until they are replaced",
		breaks: "running workers read q_scheduled_at, which is dropped with the queue's schedules", when: removed,
		regrants: started,
		rows: func(c *Change) {
			if c.keeps("cron") && c.Changed("cron") && c.Now["cron"] == model.NamedSchedules {
				c.Exec("DELETE FROM qgen.schedules WHERE %s AND schedule = ''", c.Rows)
			}
			if hasSeconds(c.Now["cron"]) && !hasSeconds(c.Was["cron"]) && c.Was.Has("cron") {
				c.Note("workers built with a qgen that does not know seconds log an error for this schedule, and leave it to the others")
			}
		},
	},
	sql: Slots{
		"enqueue columns": `q_scheduled_at, `,
		"enqueue values":  `sqlc.narg(q_scheduled_at)::varchar::timestamptz, `,
		"lease reads":     `, m.q_scheduled_at`,
		"leased":          `, m.q_scheduled_at`,
	},
	glue: func(q *model.Queue) []field { return []field{goValue("Cron", q.Options.Cron)} },
}

var schedule = &Option{
	name: "cron = a schedule",
	used: func(q *model.Queue) bool { return q.Options.Cron != "" && q.Options.Cron != model.NamedSchedules },
}

var timeZone = &Option{
	name: "time_zone",
	read: func(q *model.Queue, value string) error {
		if q.Options.TimeZone = strings.TrimSpace(value); q.Options.TimeZone == "" {
			return errors.New("expected a time zone, such as 'Europe/Paris'")
		}
		_, err := cronspec.Parse("@daily", q.Options.TimeZone)
		return err
	},
	needs: need{[]string{schedule.name}, "there is no declared schedule, and a named one has a zone of its own; give cron a schedule, or remove this"},
	text:  func(q *model.Queue) string { return q.Options.TimeZone },
	glue:  func(q *model.Queue) []field { return []field{goValue("TimeZone", q.Options.TimeZone)} },
}

func hasSeconds(expression string) bool {
	spec, err := cronspec.Parse(expression, "")
	return err == nil && spec.Seconds
}

func readCron(q *model.Queue, value string) error {
	if q.Options.Cron = strings.Join(strings.Fields(value), " "); strings.EqualFold(q.Options.Cron, model.NamedSchedules) {
		q.Options.Cron = model.NamedSchedules
		return nil
	}
	_, err := cronspec.Parse(q.Options.Cron, "")
	return err
}
