package ui

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func (s *server) setRate(r *http.Request, q *admin.Queue) (outcome, error) {
	done := outcome{next: searchOf(r.PostForm).at("")}
	if r.PostForm.Has("reset") {
		done.notice.Text = "You went back to the declared rate."
		return done, q.SetRate(r.Context(), 0, 0)
	}
	n, period, err := formRate(r)
	if err != nil {
		return outcome{}, err
	}
	done.notice.Text = "You set the rate to " + rateWords(float64(n)/period.Seconds(), period) + "."
	return done, q.SetRate(r.Context(), n, period)
}

func formRate(r *http.Request) (n int64, period time.Duration, err error) {
	const mostPerSecond = 1_000_000
	n, err = strconv.ParseInt(strings.TrimSpace(r.PostForm.Get("count")), 10, 64)
	period = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[r.PostForm.Get("per")]
	if err != nil || n < 1 || float64(n) > mostPerSecond*period.Seconds() {
		return 0, 0, refuse("a rate is a whole number for each second, minute or hour, from 1 to a million a second; to stop the queue, pause it")
	}
	return n, period, nil
}

func rateWords(perSecond float64, given time.Duration) string {
	count, period := prose.InPeriod(perSecond, given)
	if unit, ok := map[time.Duration]string{time.Second: "a second", time.Minute: "a minute", time.Hour: "an hour", 24 * time.Hour: "a day"}[period]; ok {
		return count + " " + unit
	}
	return count + " in " + prose.Duration(period)
}

// describeRate says what a queue is limited to, if it declares a rate.
func describeRate(q *admin.Queue, stored admin.Rate) string {
	declared := q.Options["rate"]
	count, per, _ := strings.Cut(declared, "/")
	n, _ := strconv.ParseFloat(count, 64) // the generator has checked it
	if period, err := load.ParseDelay(per); err == nil {
		declared = rateWords(n/period.Seconds(), period)
	}
	if stored.PerSecond > 0 {
		return rateWords(stored.PerSecond, stored.Period) + ", in place of the declared " + declared
	}
	return declared
}
