// Package usertest makes and runs users' modules, outside the checkout, for tests.
package usertest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Checkout is the root of qgen's module.
var Checkout = func() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}()

// NewModule makes the module example.com/user, which builds against the checkout.
func NewModule(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	mod, modErr := os.ReadFile(filepath.Join(Checkout, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(Checkout, "go.sum"))
	_, requires, _ := strings.Cut(string(mod), "\n")
	text := "module example.com/user\n" + requires +
		"\nrequire github.com/qgen-go/qgen v0.0.0\nreplace github.com/qgen-go/qgen => \"" + filepath.ToSlash(Checkout) + "\"\n"
	if err := errors.Join(modErr, sumErr,
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o666), os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o666)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Go runs the go command in dir, with more variables.
func Go(t testing.TB, dir string, env []string, args ...string) (stdout, stderr string, err error) {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	var out, errOut strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}
