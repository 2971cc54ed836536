package generate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	// This keeps wire in go.mod, from which `qgen init` and these tests' modules take its version.
	_ "github.com/google/wire"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

func TestWireIsImportedOnlyWhereItIsWanted(t *testing.T) {
	t.Parallel()
	dir, _ := newProject(t, "CREATE TABLE queue.mail (provider_set text);")
	expect := func(when string, want bool) {
		t.Helper()
		mustRun(t, dir, generate.Options{})
		got := false
		for _, content := range tree(t, filepath.Join(dir, "gen")) {
			got = got || strings.Contains(content, "google/wire")
		}
		same(t, "wire is imported "+when, want, got)
		same(t, "stale "+when, nil, mustRun(t, dir, generate.Options{Check: true}))
	}
	program, settings := filepath.Join(dir, "app", "app.go"), filepath.Join(dir, "qgen.yaml")
	const head = "package app\n\nimport queues \"example.com/user/gen\"\n\n"

	write(t, program, head+"// Not queues.ProviderSet.\nvar ProviderSet = queues.Mail{}.ProviderSet\n")
	expect("beside other things of that name", false)

	write(t, program, head+"var All = queues.ProviderSet\n")
	expect("once a program names the set", true)
	if _, stderr, err := usertest.Go(t, dir, nil, "build", "./..."); err != nil {
		t.Fatal(stderr)
	}
	must(t, os.Remove(program))
	expect("while the package has the set", true)

	write(t, settings, "wire: false")
	expect("against the setting", false)
	write(t, settings, "wire: true")
	expect("by the setting", true)
}
