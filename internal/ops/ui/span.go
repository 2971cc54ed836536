package ui

import (
	"context"
	"net/http"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// steps is how many points a chart has.
const steps = 60

// span is a stretch of time that ends now.
type span struct {
	name string
	step time.Duration
}

var spans = [...]span{{"5m", figures.Step}, {"1h", time.Minute}, {"24h", 24 * time.Minute}}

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

// activities is the activity of some queues. Gap says why some of it is missing, if it is.
type activities struct {
	queues map[queueKey]*activity
	all    activity
	gap    string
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
		found := &activities{queues: map[queueKey]*activity{}}
		for _, q := range queues {
			history, own := asked[q.Namespace](ctx), &activity{}
			if history.err != nil {
				found.gap = "The figures could not be read: " + history.err.Error()
			} else if !history.known {
				found.gap = "Reading the figures…"
			}
			own.add(history.value.Queues[q.Name])
			found.all.add(own[:])
			found.queues[keyOf(q)] = own
		}
		return found
	}
}
