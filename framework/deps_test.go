package framework_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func goList(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("go list %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// Every user's program links these, so a module more is a decision.
func TestTheRuntimeLinksPgxAndLittleElse(t *testing.T) {
	t.Parallel()
	allowed := regexp.MustCompile(`^(github.com/(qgen-go/qgen|jackc/.*|robfig/cron/v3)|golang.org/x/(sync|text))$`)
	for module := range strings.FieldsSeq(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "./glue", "./health")) {
		if !allowed.MatchString(module) {
			t.Errorf("the runtime links %s; move the code that needs it to a package of its own", module)
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	// None links one that comes after it.
	layers := []string{"framework/glue", "internal/parse", "internal/check", "internal/plan", "internal/emit", "internal/generate", "internal/cli"}
	for i, layer := range layers {
		deps := strings.Fields(goList(t, "-deps", "../"+layer))
		for _, later := range layers[i+1:] {
			if slices.Contains(deps, "github.com/qgen-go/qgen/"+later) {
				t.Errorf("%s links %s, which comes after it", layer, later)
			}
		}
	}
}

func TestOptionalPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	tools := []string{"sqlc", "pg_query", "go-pgquery", "wazero", "go/parser", "cobra", "html/template", "grpc"}
	for pkg, more := range map[string][]string{
		"./fromriver":            {"opentelemetry", "prometheus"},
		"./telemetry":            {"otel/sdk", "otel/exporters", "prometheus"},
		"./telemetry/prometheus": {"otel/exporters/otlp"},
		"./telemetry/otlp":       {"prometheus"},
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
	for line := range strings.Lines(goList(t, "-f", "{{.ImportPath}} {{.Deps}}", "./...", "../cmd/qgen")) {
		pkg, deps, _ := strings.Cut(line, " ")
		if links := strings.Contains(deps, "riverqueue"); links != strings.HasSuffix(pkg, "/fromriver") && !strings.Contains(pkg, "/fromriver/") {
			t.Errorf("%s: links River is %t", pkg, links)
		}
	}
}
