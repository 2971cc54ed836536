package doctor

import (
	"testing"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

func TestLastQueryEndsBeforeItsValues(t *testing.T) {
	e := &exam{queues: []*admin.Queue{{Options: map[string]string{"secret": "card"}}}}
	for query, want := range map[string]string{
		"INSERT INTO q2 VALUES ($1, $12)": "INSERT INTO q2 VALUES ($1, $12)",
		"UPDATE q SET card = E'tok'":      "UPDATE q SET card = E...",
		"UPDATE q SET card = $x$tok$x$":   "UPDATE q SET card = ...",
		"UPDATE q SET card = 4111":        "UPDATE q SET card =...",
	} {
		if got := e.lastQuery(query); got != "its last query: "+want {
			t.Errorf("%s: got %s", query, got)
		}
	}
}
