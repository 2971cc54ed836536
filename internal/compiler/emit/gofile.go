package emit

import (
	"fmt"
	"go/format"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// imports holds, by name, the packages that generated code may refer to.
type imports struct{ paths map[string]string }

func newImports(p *project.Project) *imports {
	return &imports{map[string]string{
		"context":   "context",
		"embed":     "embed",
		"json":      "encoding/json",
		"netip":     "net/netip",
		"time":      "time",
		"uuid":      "github.com/google/uuid",
		"wire":      "github.com/google/wire",
		"pgx":       "github.com/jackc/pgx/v5",
		"pgxpool":   "github.com/jackc/pgx/v5/pgxpool",
		"framework": "github.com/qgen-go/qgen/framework",
		"glue":      "github.com/qgen-go/qgen/framework/glue",
		"stmt":      path.Join(p.ImportPath, statementDir(p)),
	}}
}

// locals are the names that the templates declare and a package must not take.
var locals = strings.Fields(`a b c config ctx db err handlers job jobs count per key group groups id ids then schedule name l m filter page hook many migrations namespace
	newClient nodes options p params pool q r row rows sender shard tx v w f run do d h value timeout`)

// name returns what generated code calls the package with the given path and name.
func (im *imports) name(importPath, name string) string {
	name = strings.ToLower(name) // the generated package's own names all have a capital
	for n := 1; ; n++ {
		candidate := name
		if n > 1 {
			candidate += strconv.Itoa(n)
		}
		taken, ok := im.paths[candidate]
		if taken == importPath || !ok && !slices.Contains(locals, candidate) && types.Universe.Lookup(candidate) == nil {
			im.paths[candidate] = importPath
			return candidate
		}
	}
}

// block is the import declaration for the packages that body refers to.
func (im *imports) block(body string) string {
	used := map[string]string{} // by path
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(body)), []byte(body), nil, 0)
	for last := ""; ; {
		_, tok, text := s.Scan()
		if tok == token.EOF {
			break
		}
		if importPath, ok := im.paths[last]; ok && tok == token.PERIOD {
			used[importPath] = last
		}
		last = text
	}
	if len(used) == 0 {
		return ""
	}
	var standard, other string
	for _, importPath := range slices.Sorted(maps.Keys(used)) {
		line := strconv.Quote(importPath) + "\n"
		if name := used[importPath]; name != path.Base(importPath) && name != "pgx" {
			line = name + " " + line
		}
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") || used[importPath] == "stmt" {
			other += line
		} else {
			standard += line
		}
	}
	return "import (\n" + standard + "\n" + other + ")\n\n"
}

func (e *emitter) goFile(name, doc, body string) {
	source := fmt.Sprintf("// %s\n\n%spackage %s\n\n%s%s", Marker, doc, e.pkg, e.imports.block(body), body)
	formatted, err := format.Source([]byte(source))
	e.fail(name, err)
	e.files[name] = formatted
}

// goComment writes text as comment lines that no tool takes for a directive.
func goComment(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = plaintext.Line(strings.ReplaceAll(line, "\t", "    "))
		if strings.HasPrefix(strings.TrimSpace(line), "+build") {
			line = strconv.Quote(line)
		}
		lines[i] = "// " + line
	}
	return strings.Join(lines, "\n")
}
