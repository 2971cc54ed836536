package imports

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/usertest"
)

func goList(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"-C", usertest.Checkout, "list"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("go list %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// Every user's program links these, so a module more is a decision.
func TestTheRuntimeLinksPgxAndLittleElse(t *testing.T) {
	t.Parallel()
	allowed := regexp.MustCompile(`^(github.com/(qgen-go/qgen|jackc/.*|robfig/cron/v3)|golang.org/x/(sync|text))$`)
	for module := range strings.FieldsSeq(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./framework", "./framework/glue", "./framework/health")) {
		if !allowed.MatchString(module) {
			t.Errorf("the runtime links %s; move the code that needs it to a package of its own", module)
		}
	}
}

const module = "github.com/qgen-go/qgen/"

// imports calls found with each import between two packages of the module, but for those of tests.
func imports(t *testing.T, found func(from, to string)) {
	t.Helper()
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./framework/...", "./internal/...", "./cmd/...")) {
		paths := strings.Fields(line)
		for _, path := range paths[1:] {
			if to, own := strings.CutPrefix(path, module); own {
				found(strings.TrimPrefix(paths[0], module), to)
			}
		}
	}
}

func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	base := []string{"internal/store", "internal/pg", "internal/text", "internal/control"}
	// Each group can also import itself. The first that a package is within decides.
	groups := []struct {
		folder  string
		allowed []string
	}{
		{"internal/text", nil},
		{"internal/control", nil},
		{"internal/pg", []string{"internal/text", "internal/control"}},
		{"internal/store", base},
		{"internal/compiler", base},
		{"internal/ops", base},
		{"internal/river", append([]string{"internal/compiler", "internal/ops"}, base...)},
		{"internal/cli", append([]string{"internal/compiler", "internal/ops", "internal/river"}, base...)},
		{"internal/testing", []string{"internal", "framework"}},
		{"framework/dashboard", append([]string{"internal/ops/ui"}, base...)},
		{"framework/fromriver", append([]string{"framework", "internal/river/bridge"}, base...)},
		{"framework/queuetest", append([]string{"framework", "internal/ops/admin", "internal/testing/pgtest"}, base...)},
		{"framework", append([]string{"internal/ops/admin", "internal/testing/ablation"}, base...)},
		{"cmd/qgen", []string{"internal/cli", "internal/compiler/generate/sqlc"}},
	}
	imports(t, func(from, to string) {
		for _, g := range groups {
			if within(from, g.folder) {
				if !within(to, g.folder) && !within(to, g.allowed...) {
					t.Errorf("%s imports %s, which %s may not", from, to, g.folder)
				}
				return
			}
		}
		t.Errorf("%s is in none of the groups", from)
	})
}

func TestNoStageImportsALaterOne(t *testing.T) {
	t.Parallel()
	for root, stages := range map[string][]string{
		"internal/compiler/":         {"source", "parse", "option", "check", "emit", "plan", "generate"},
		"framework/internal/engine/": {"ledger", "report", "fetch", "dispatch", "execute", "record", "lease", "chores"},
	} {
		// A stage's subpackages are leaves, which any stage can use.
		imports(t, func(from, to string) {
			first, second := slices.Index(stages, strings.TrimPrefix(from, root)), slices.Index(stages, strings.TrimPrefix(to, root))
			if first >= 0 && second > first {
				t.Errorf("%s imports %s, which comes after it", from, to)
			}
		})
	}
}

func TestOptionalPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	tools := []string{"sqlc", "pg_query", "go-pgquery", "wazero", "go/parser", "cobra", "html/template", "grpc"}
	for pkg, more := range map[string][]string{
		"./framework/fromriver":            {"opentelemetry", "prometheus"},
		"./framework/telemetry":            {"otel/sdk", "otel/exporters", "prometheus"},
		"./framework/telemetry/prometheus": {"otel/exporters/otlp"},
		"./framework/telemetry/otlp":       {"prometheus"},
	} {
		for dep := range strings.FieldsSeq(goList(t, "-deps", pkg)) {
			for _, part := range append(more, tools...) {
				if strings.Contains(dep, part) {
					t.Errorf("%s links %s; move the code that needs it to a package of its own", pkg, dep)
				}
			}
		}
	}
}

func TestOnlyTheBridgeLinksRiver(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(goList(t, "-f", "{{.ImportPath}} {{.Deps}}", "./framework/...", "./cmd/qgen")) {
		pkg, deps, _ := strings.Cut(line, " ")
		if links := strings.Contains(deps, "riverqueue"); links != strings.HasSuffix(pkg, "/fromriver") && !strings.Contains(pkg, "/fromriver/") {
			t.Errorf("%s: links River is %t", pkg, links)
		}
	}
}
