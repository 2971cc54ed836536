package integration

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/fixture"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestMessageIsLimitedByTheSizeThatItWillHave(t *testing.T) {
	r := newRig(t)
	numbers := func(n int) json.RawMessage { return json.RawMessage("[" + strings.Repeat("1e131071,", n) + "0]") }
	for column, params := range map[string]gen.TypedParams{
		"tree":  {Tree: numbers(3000)},
		"trees": {Trees: slices.Repeat([]json.RawMessage{json.RawMessage("1e-16383")}, 1100)},
	} {
		_, err := r.client.Typed.Enqueue(t.Context(), params)
		r.expectError(err, `column "`+column+`"`, "as PostgreSQL writes it", "the limit is 16777216")
	}
	// json keeps its text, and a few such numbers fit.
	_, err := r.client.Typed.Enqueue(t.Context(), gen.TypedParams{Doc: numbers(3000), Tree: numbers(3)})
	r.Must(err)
	r.expect("1", "SELECT count(*) FROM queue.typed")
}

// Not parallel, as it measures what is allocated.
func TestHugeValueIsRefusedBeforeItIsCopied(t *testing.T) {
	r := newSerialRig(t)
	text := `"` + strings.Repeat("x", 40<<20) + `"`
	data := []byte(text)
	typed := func(params gen.TypedParams) func() error {
		return func() error {
			_, err := r.client.Typed.Enqueue(t.Context(), params)
			return err
		}
	}
	for column, enqueue := range map[string]func() error{
		"blob":   typed(gen.TypedParams{Blob: data}),
		"blobs":  typed(gen.TypedParams{Blobs: slices.Repeat([][]byte{data[:1<<20]}, 40)}),
		"words":  typed(gen.TypedParams{Words: &text, Blob: data[:7<<20]}),
		"wordss": typed(gen.TypedParams{Wordss: []string{text}}),
		"bigs":   typed(gen.TypedParams{Bigs: make([]int64, 6<<20)}),
		"doc":    typed(gen.TypedParams{Doc: data}),
		"trees":  typed(gen.TypedParams{Trees: []json.RawMessage{data}}),
		"address": func() error {
			_, err := r.client.Custom.Enqueue(t.Context(), gen.CustomParams{Address: fixture.Address{Street: text}})
			return err
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := enqueue()
		runtime.ReadMemStats(&after)
		r.expectError(err, `column "`+column+`"`, "the limit is 16777216")
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<20 {
			t.Errorf("to refuse %s took %d MB", column, taken>>20)
		}
	}
}
