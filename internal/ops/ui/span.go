package ui

import (
	"context"
	"net/http"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

const (
	// steps is how many points a chart has.
	steps = 60
	// presentSteps is how many steps of the shortest span count as the present, whatever span is chosen.
	presentSteps = 3
)

// span is a stretch of time that ends now.
type span struct {
	name string
	step time.Duration
	tick time.Duration // between the clock times under a chart
}

var spans = [...]span{{"5m", figures.Step, time.Minute}, {"1h", time.Minute, 15 * time.Minute}, {"24h", 24 * time.Minute, 6 * time.Hour}}

// spanOf returns the span that a request asks for, and links from an address to each.
func spanOf(r *http.Request, address string) (chosen span, links []link) {
	query := r.URL.Query()
	chosen = spans[0]
	for _, s := range spans {
		if s.name == query.Get("span") {
			chosen = s
		}
	}
	for _, s := range spans {
		query.Set("span", s.name)
		links = append(links, link{s.name, withQuery(address, query), s == chosen})
	}
	return chosen, links
}

// keepSpan links to a queue in the span of a request.
func (s *server) keepSpan(r *http.Request, queue queueKey) link {
	l := s.queueLink(queue)
	l.URL = search{Span: r.URL.Query().Get("span")}.at(l.URL)
	return l
}

type historyKey struct {
	queueKey // with no name for a whole namespace
	span     span
}

// activity is what workers did in each step of a span.
type activity [steps]figures.Counts

func (a *activity) add(counts []figures.Counts) {
	for i, c := range counts {
		a[i].Add(c)
	}
}

// sum adds up the last n steps.
func (a *activity) sum(n int) (total figures.Counts) {
	for _, c := range a[steps-n:] {
		total.Add(c)
	}
	return total
}

// rate is the messages done each second at present. It is for the shortest span.
func (a *activity) rate() float64 {
	return float64(a.sum(presentSteps).Done) / (presentSteps * figures.Step.Seconds())
}

// activities is the activity of some queues. Gap says why some of it is missing, if it is.
type activities struct {
	span    span
	since   time.Time
	queues  map[queueKey]*activity
	all     activity
	backlog [steps]admin.Peak
	gap     string
}

// addBacklog adds that of a namespace. A total that lacks a part is not counted.
func (a *activities) addBacklog(peaks []admin.Peak, first bool) {
	for i, sum := range a.backlog {
		if a.backlog[i] = (admin.Peak{}); i < len(peaks) && peaks[i].Counted && (first || sum.Counted) {
			a.backlog[i] = admin.Peak{Counted: true, Ready: sum.Ready + peaks[i].Ready, Held: sum.Held + peaks[i].Held}
		}
	}
}

// askActivities starts to read what was done in some queues, as [cache.ask] does.
func (s *server) askActivities(queues []*admin.Queue, sp span) func(context.Context) *activities {
	asked := map[string]func(context.Context) result[admin.History]{}
	for _, q := range queues {
		key := historyKey{queueKey{namespace: q.Namespace}, sp}
		if len(queues) == 1 {
			key.name = q.Name
		}
		if asked[q.Namespace] == nil {
			asked[q.Namespace] = s.histories.ask(key, func(ctx context.Context) (admin.History, error) {
				return admin.Recent(ctx, s.db, key.namespace, key.name, sp.step, steps)
			})
		}
	}
	return func(ctx context.Context) *activities {
		found := &activities{span: sp, since: time.Now().Add(-steps * sp.step), queues: map[queueKey]*activity{}}
		histories := map[string]admin.History{}
		for namespace, await := range asked {
			switch history := await(ctx); {
			case history.err != nil:
				found.gap, histories[namespace] = "The figures could not be read: "+history.err.Error(), admin.History{}
			case !history.known:
				found.gap, histories[namespace] = "Reading the figures…", admin.History{}
			default:
				found.since, histories[namespace] = history.value.Since, history.value
			}
			found.addBacklog(histories[namespace].Backlog, len(histories) == 1)
		}
		for _, q := range queues {
			own := &activity{}
			own.add(histories[q.Namespace].Queues[q.Name])
			found.all.add(own[:])
			found.queues[keyOf(q)] = own
		}
		return found
	}
}
