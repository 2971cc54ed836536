package generate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// The compiler's memory grows with the object that it writes, and both with the generic code that a queue uses.
func TestEachQueueAddsLittleToCompile(t *testing.T) {
	t.Parallel()
	compiled := func(queues int) int64 {
		var declarations strings.Builder
		for i := range queues { // messages with the same fields would share their generic code
			fmt.Fprintf(&declarations, "CREATE TABLE queue.job%[1]d (value%[1]d text NOT NULL);\n", i)
		}
		dir, _ := newProject(t, declarations.String())
		mustRun(t, dir, generate.Options{})
		object, stderr, err := usertest.Go(t, dir, nil, "list", "-export", "-race=false", "-cover=false", "-f={{.Export}}", "./gen")
		if err != nil {
			t.Fatal(stderr)
		}
		info, err := os.Stat(strings.TrimSpace(object))
		must(t, err)
		return info.Size()
	}
	const most = 460 << 10 // at which 200 queues would take about 1.5 GB
	each := (compiled(5) - compiled(1)) / 4
	t.Logf("each queue adds %d KB", each>>10)
	if each > most {
		t.Errorf("that is more than %d KB; move the work out of what is generic in framework/glue", most>>10)
	}
}
