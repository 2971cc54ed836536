package health

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

func TestWhenAQueueIsFailing(t *testing.T) {
	for name, c := range map[string]struct {
		waiting, retried, done int64
		partial, harms         bool
		why                    string // empty if it is not failing
	}{
		"every attempt":                  {waiting: 200, retried: 600, harms: true, why: "100% of 600 attempts failed in the last 5 minutes. 200 messages will"},
		"a fifth":                        {waiting: 3, retried: 20, done: 80, why: "20% of 100 attempts"},
		"a few among many":               {waiting: 50, retried: 100, done: 10_000},
		"so long that retries are rare":  {waiting: 200, harms: true, why: "Nothing has succeeded"},
		"until the retries succeeded":    {retried: 600, done: 200},
		"out of sight, behind a backlog": {retried: 600, partial: true, harms: true, why: "100% of 600"},
	} {
		e := Evidence{Attempts: figures.Counts{Retried: c.retried, Done: c.done}, Retrying: admin.ErrorGroups{Partial: c.partial}}
		if c.waiting > 0 {
			e.Retrying.Groups = []admin.ErrorGroup{{Count: c.waiting, Error: "boom"}}
		}
		p, is := Judge(&admin.Queue{}, e, nil, Fleet{}).Find(Failing)
		if is != (c.why != "") || p.Harms != c.harms || !strings.HasPrefix(p.Why, c.why) {
			t.Errorf("%s: %+v", name, p)
		}
	}
}
