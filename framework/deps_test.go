package framework_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	tools := []string{"sqlc", "pg_query", "go-pgquery", "wazero", "go/parser", "cobra", "html/template", "grpc"}
	telemetry := []string{"opentelemetry", "prometheus"}
	for pkg, more := range map[string][]string{
		".":                      telemetry,
		"./glue":                 telemetry,
		"./health":               telemetry,
		"./fromriver":            telemetry,
		"./telemetry":            {"otel/sdk", "otel/exporters", "prometheus"},
		"./telemetry/prometheus": {"otel/exporters/otlp"},
		"./telemetry/otlp":       {"prometheus"},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).CombinedOutput()
		if err != nil {
			t.Fatalf("go list -deps %s: %v\n%s", pkg, err, out)
		}
		for dep := range strings.FieldsSeq(string(out)) {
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
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.ImportPath}} {{.Deps}}", "./...", "../cmd/qgen").CombinedOutput()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(line, " ")
		if links := strings.Contains(deps, "riverqueue"); links != strings.HasSuffix(pkg, "/fromriver") && !strings.Contains(pkg, "/fromriver/") {
			t.Errorf("%s: links River is %t", pkg, links)
		}
	}
}
