package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/go/packages"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// pages holds the text of the README, and of the pages that some patterns find in the manual, by file.
func pages(t *testing.T, patterns ...string) map[string]string {
	texts := map[string]string{}
	for _, pattern := range append(patterns, "../README.md") {
		names, err := filepath.Glob(filepath.Join(usertest.Checkout, "docs", pattern))
		must(t, err)
		for _, name := range names {
			texts[name] = read(t, name)
		}
	}
	return texts
}

// blocks calls found with each block of code in a language, and the line that it begins on.
func blocks(t *testing.T, language string, found func(page string, line int, code string)) {
	count := 0
	for page, text := range pages(t, "*.md") {
		for _, at := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatchIndex(text, -1) {
			found(filepath.Base(page), 1+strings.Count(text[:at[2]], "\n"), text[at[2]:at[3]])
			count++
		}
	}
	if count == 0 {
		t.Fatalf("the manual has no %s", language)
	}
}

// Each block is put in a file with the imports of testdata/manual/context.go, which declares what the blocks take for granted.
func TestManualsGoCompiles(t *testing.T) {
	t.Parallel()
	dir := thaw(t, "manual")
	must(t, regenerate(t, dir))
	head, _, _ := strings.Cut(read(t, dir, "context.go"), "\n)\n")
	declarations := regexp.MustCompile(`(?ms)\A(?:(?:func|type) (?:[^\n]*\{\n.*?^\}|[^\n]*)\n\n?)*`)
	blocks(t, "go", func(page string, line int, code string) {
		if strings.HasPrefix(code, "package ") {
			must(t, os.CopyFS(filepath.Join(dir, "whole", fmt.Sprint(page, line)), fstest.MapFS{"file.go": {Data: []byte(code)}}))
			return
		}
		top := declarations.FindString(code)
		text := fmt.Sprintf("%s\n)\n//line %s:%d\n%sfunc _() {\n//line %[2]s:%[5]d\n%s}\n", head, page, line, top, line+strings.Count(top, "\n"), code[len(top):])
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(page, line, ".go")), []byte(text), 0o666))
	})
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: packages.LoadSyntax}, ".", "./whole/...")
	must(t, err)
	excerpt := regexp.MustCompile(`declared and not used|imported (as \w+ )?and not used|missing function body`)
	for _, pkg := range loaded {
		for _, problem := range pkg.Errors {
			if pkg.Name != "manual" || problem.Kind != packages.ListError && !excerpt.MatchString(problem.Msg) {
				t.Error(problem)
			}
		}
	}
}

func TestManualsDeclarationsAreValid(t *testing.T) {
	blocks(t, "sql", func(page string, line int, code string) {
		if strings.Contains(code, "CREATE TABLE queue.") {
			if _, err := check.SQL("queue", code+"CREATE TABLE subscribers (email text, status text);"); err != nil {
				t.Errorf("%s:%d: %v", page, line, err)
			}
		}
	})
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	texts, heading := pages(t, "*.md", "guides/*.md"), regexp.MustCompile(`(?m)^#+ (.*)$`)
	code := regexp.MustCompile("(?ms)^```.*?^```")
	for page, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([^):#&]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			found := link[2] == ""
			for _, h := range heading.FindAllStringSubmatch(texts[target], -1) {
				found = found || link[2] == strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}
			if err != nil || !found {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
