package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// guideFile is a block of code whose first line is a comment with its path.
var guideFile = regexp.MustCompile("(?ms)^```(go|sql|yaml)\n(?:(?://|--|#) ([\\w/.-]+\\.(?:go|sql|yaml))\n)?(.*?)^```")

// A guide shows whole files, which together are a project of the module example.com/shop. A file
// of declarations that is shown again has changed, so the project is generated before and after.
func TestGuidesAreWholeProjects(t *testing.T) {
	t.Parallel()
	guides, err := filepath.Glob(filepath.Join(usertest.Checkout, "docs", "guides", "*.md"))
	must(t, err)
	module := usertest.NewModule(t)
	var tested []string
	for _, guide := range guides {
		name := strings.TrimSuffix(filepath.Base(guide), ".md")
		t.Run(name, func(t *testing.T) {
			dir, written := filepath.Join(module, name), map[string]bool{}
			for _, block := range guideFile.FindAllStringSubmatch(read(t, guide), -1) {
				language, path, code := block[1], block[2], block[3]
				if path == "" && language == "go" {
					t.Errorf("this Go does not begin with its file's path:\n%s", code)
				}
				if path == "" {
					continue
				}
				if written[path] && language == "sql" {
					must(t, regenerate(t, dir))
				}
				if written[path] = true; strings.HasSuffix(path, "_test.go") {
					tested = append(tested, "./"+name+"/"+filepath.Dir(path))
				}
				must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o777))
				must(t, os.WriteFile(filepath.Join(dir, path), []byte(strings.ReplaceAll(code, "example.com/shop", "example.com/user/"+name)), 0o666))
			}
			if len(written) > 0 {
				must(t, regenerate(t, dir))
			}
		})
	}
	commands := [][]string{{"vet", "./..."}}
	if len(tested) > 0 {
		commands = append(commands, append([]string{"test"}, tested...))
	}
	for _, args := range commands {
		if stdout, stderr, err := usertest.Go(t, module, []string{"DATABASE_URL=" + pgtest.URL(t)}, args...); err != nil {
			t.Fatalf("go %s: %v\n%s%s", args[0], err, stdout, stderr)
		}
	}
}
