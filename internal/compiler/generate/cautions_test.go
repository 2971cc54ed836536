package generate_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

func TestARetainedKeyThatSuccessFreesIsPointedOut(t *testing.T) {
	t.Parallel()
	dir := usertest.NewModule(t)
	for _, step := range []struct {
		options   string
		cautioned bool
	}{{"", true}, {"", false}, {", retain = '1d'", false}, {", retain = 'none'", true}} {
		write(t, filepath.Join(dir, "schema/charge.sql"), "CREATE TABLE queue.charge (n bigint PRIMARY KEY) WITH (unique_while = 'retained'"+step.options+");")
		result, err := run(t, dir, generate.Options{KeepGoMod: true})
		must(t, err)
		if slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "frees its key at once") }) != step.cautioned {
			t.Errorf("with %q the notes are %q", step.options, result.Notes)
		}
	}
}
