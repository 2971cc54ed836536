package schedule

import "github.com/qgen-go/qgen/internal/store/cronspec"

// doubts holds the misleading expressions that this worker has warned of.
// Setting one is not refused: a program that does so at each start would stop.
type doubts map[string]bool

// news says what is misleading about an expression, the first time that it is asked.
func (d doubts) news(cron string) string {
	spec, err := cronspec.Parse(cron, "")
	if err != nil || spec.Doubt == nil || d[cron] {
		return ""
	}
	d[cron] = true
	return spec.Doubt.Text
}
