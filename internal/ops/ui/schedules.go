package ui

import (
	"net/http"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
)

const schedulesOnAPage = 500

type scheduleList struct {
	Rows           []scheduleRow
	Earlier, Later string // the addresses of the pages beside it
}

type scheduleRow struct {
	admin.Schedule
	Link    link
	Overdue bool
}

// Withheld reports whether the role may not read the schedule's message.
func (r scheduleRow) Withheld() bool { return r.Message == nil }

// There is its next firing on the clocks of its own zone.
func (r scheduleRow) There() string {
	zone, err := time.LoadLocation(r.TimeZone)
	if err != nil {
		zone = time.UTC // which the text then says
	}
	return r.Next.In(zone).Format("Mon 2 Jan 2006, 15:04 MST")
}

func (s *server) schedules(r *http.Request) (page, error) {
	query := r.URL.Query()
	number, _ := strconv.ParseInt(query.Get("page"), 10, 16) // anything else is the first or the last
	number = max(number, 1)
	beside := func(number int64) string {
		query.Set("page", strconv.FormatInt(number, 10))
		return withQuery(s.root()+"schedules", query)
	}
	schedules, err := admin.Schedules(r.Context(), s.db, int(number-1)*schedulesOnAPage, schedulesOnAPage+1)
	if err != nil {
		return page{}, err
	}
	clock, err := gen.New(s.db).Clock(r.Context())
	var view scheduleList
	if number > 1 {
		view.Earlier = beside(number - 1)
	}
	if len(schedules) > schedulesOnAPage {
		view.Later, schedules = beside(number+1), schedules[:schedulesOnAPage]
	}
	for _, schedule := range schedules {
		view.Rows = append(view.Rows, scheduleRow{schedule, s.keepSpan(r, queueKey{schedule.Namespace, schedule.Queue}), clock.Time.Sub(schedule.Next) > health.Grace})
	}
	return page{template: "schedules", Title: "Schedules", Live: true, Body: view}, err
}
