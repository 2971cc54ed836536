package compat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// extendVariable names the environment variable that has checkBaseline add what is new to the lists.
const extendVariable = "QGEN_EXTEND_BASELINES"

// checkBaseline fails for each line of a file that is not among those given, and for each that is new.
// Nothing removes a line from the file.
func checkBaseline(t testing.TB, file string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(lines, line) {
			t.Errorf("%s promises this, which is gone or has changed:\n\t%s", file, line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, lines))))
	if os.Getenv(extendVariable) != "" {
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(promised, line) {
			t.Errorf("this is new, and would be kept for good; if that is meant, run the test with %s=1:\n\t%s", extendVariable, line)
		}
	}
}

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
		t.Setenv(extendVariable, step.extend)
		r := &recorder{TB: t}
		if checkBaseline(r, file, strings.Fields(step.lines)); !strings.Contains(r.said, step.want) || step.want == "" && r.said != "" {
			t.Errorf("%+v: it said %q", step, r.said)
		}
	}
}
