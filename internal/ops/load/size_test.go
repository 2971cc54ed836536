package load_test

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/load"
)

func TestMessageIsLimitedByTheSizeThatItWillHave(t *testing.T) {
	r := newRig(t)
	numbers := "[" + strings.Repeat("1e131071,", 3000) + "0]"
	for _, column := range []string{"tree", "trees"} {
		_, err := r.read("typed", `{"seq": 1, "`+column+`": `+numbers+`}`, load.Dialect{})
		r.expectError(err, "the limit is 16777216")
	}
	r.enqueue("typed", `{"seq": 1, "doc": `+numbers+`, "tree": 1e131071}`)
}
