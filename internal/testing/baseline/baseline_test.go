package baseline

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

type recorder struct {
	testing.TB
	said string
}

func (r *recorder) Errorf(format string, args ...any) { r.said += fmt.Sprintf(format, args...) }

func TestARemovalFailsEvenWhileExtending(t *testing.T) {
	file := filepath.Join(t.TempDir(), "list.txt")
	for _, step := range []struct{ extend, lines, want string }{
		{"1", "a b", ""}, {"", "b a", ""}, {"", "a b c", "is new"}, {"1", "a", "is gone"}, {"", "a", "is gone"},
	} {
		t.Setenv(Variable, step.extend)
		r := &recorder{TB: t}
		if Check(r, file, strings.Fields(step.lines)); !strings.Contains(r.said, step.want) || step.want == "" && r.said != "" {
			t.Errorf("%+v: it said %q", step, r.said)
		}
	}
}
