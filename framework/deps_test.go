package framework_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	tools := []string{"sqlc", "pg_query", "go-pgquery", "wazero", "go/parser", "cobra", "html/template", "riverqueue", "grpc"}
	telemetry := []string{"opentelemetry", "prometheus"}
	for pkg, more := range map[string][]string{
		".":                      telemetry,
		"./glue":                 telemetry,
		"./health":               telemetry,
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
