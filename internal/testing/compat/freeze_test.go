//go:build freeze

package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// TestFreeze generates the last of the frozen projects, which has only its
// declarations and its program so far, and dumps its database:
//
//	go test -tags freeze -run Freeze
func TestFreeze(t *testing.T) {
	name := frozen[len(frozen)-1]
	dir, url, kept := thaw(t, name), pgtest.URL(t), filepath.Join("testdata", name)
	must(t, regenerate(t, dir))
	if out, err := program(t, dir, url, "fill"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	dump, err := exec.CommandContext(t.Context(), "pg_dump", "--column-inserts", "--no-owner", "--no-privileges", url).Output()
	must(t, err)
	// Neither psql's own commands nor the settings of one version of the server.
	dump = regexp.MustCompile(`(?m)^(\\|--|SET transaction_timeout).*\n|^\n`).ReplaceAll(dump, nil)
	must(t, os.WriteFile(filepath.Join(kept, "dump.sql"), dump, 0o666))
	for _, folder := range []string{"gen", "queries", "clients"} {
		must(t, os.CopyFS(filepath.Join(kept, folder), os.DirFS(filepath.Join(dir, folder)))) // it replaces no file
	}
	must(t, os.WriteFile(filepath.Join(kept, "sqlc.yaml"), []byte(read(t, dir, "sqlc.yaml")), 0o666))
}
