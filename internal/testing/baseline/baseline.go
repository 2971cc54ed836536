// Package baseline keeps the lists of what users can rely on, for the tests that hold qgen to them.
package baseline

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// Variable names the environment variable that has Check add what is new to the lists.
const Variable = "QGEN_EXTEND_BASELINES"

// Check fails for each line of a file that is not among those given, and for each that is new.
// Nothing removes a line from the file.
func Check(t testing.TB, file string, lines []string) {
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
	if os.Getenv(Variable) != "" {
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(promised, line) {
			t.Errorf("this is new, and would be kept for good; if that is meant, run the test with %s=1:\n\t%s", Variable, line)
		}
	}
}
