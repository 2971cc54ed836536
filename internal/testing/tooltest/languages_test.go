package tooltest

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/emit/gotype"
	"github.com/qgen-go/qgen/internal/compiler/project"
)

const example = "../../../examples/polyglot"

func command(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), append(env, "PYTHONDONTWRITEBYTECODE=1")...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// withProducer returns a copy of one of the example's folders, with the scripts and a producer for the fixture too.
func withProducer(t *testing.T, folder string, language project.Language, file string) string {
	p, err := project.Load("../fixture/producers")
	must(t, err)
	p.Producers = []project.Producer{{Language: language, File: file}}
	schema, err := check.Project(p)
	must(t, err)
	routes, err := gotype.Resolve(t.Context(), p, schema)
	must(t, err)
	out, err := emit.Emit(emit.Input{Project: p, Schema: schema, Routes: routes})
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, file), out.Files[file], 0o666))
	must(t, os.CopyFS(dir, os.DirFS("testdata/producers")))
	names, err := filepath.Glob(filepath.Join(example, folder, "*.*"))
	must(t, err)
	for _, name := range names {
		content, err := os.ReadFile(name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), content, 0o666))
	}
	return dir
}

// typeScriptProgram compiles the script and the example, with checks beyond --strict, and returns the commands that run them.
func typeScriptProgram(t *testing.T) (script, example []string) {
	dir := withProducer(t, "web", project.TypeScript, "fixture.ts")
	command(t, dir, nil, "npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts")
	command(t, dir, nil, "npx", "tsc", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes", "--noUnusedLocals", "--noUnusedParameters",
		"--noImplicitOverride", "--noImplicitReturns", "--noPropertyAccessFromIndexSignature", "--erasableSyntaxOnly", "--verbatimModuleSyntax", "--declaration")
	return []string{"node", filepath.Join(dir, "dist", "script.js")}, []string{"node", filepath.Join(dir, "dist", "signup.js")}
}

// pythonProgram is the same for Python. PYTHON names one that has psycopg and mypy.
func pythonProgram(t *testing.T) (script, example []string) {
	dir, python := withProducer(t, "ml", project.Python, "fixture.py"), cmp.Or(os.Getenv("PYTHON"), "python3")
	command(t, dir, nil, python, "-m", "mypy", "--strict", ".")
	return []string{python, filepath.Join(dir, "script.py")}, []string{python, filepath.Join(dir, "digest.py")}
}

// asURL spells a connection string as both drivers take it.
func asURL(t *testing.T, text string) string {
	c, err := pgconn.ParseConfig(text)
	must(t, err)
	query := url.Values{"host": {c.Host}, "port": {fmt.Sprint(c.Port)}, "user": {c.User}, "password": {c.Password}}
	return "postgres:///" + c.Database + "?" + query.Encode()
}
