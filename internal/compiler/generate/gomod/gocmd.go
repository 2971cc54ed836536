package gomod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func runGo(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("the go command is not on the PATH; install Go")
	default:
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
}

// edit runs a go command that changes go.mod: the module is
// taken alone, and no proxy, checksum database or host is asked for qgen.
func edit(ctx context.Context, dir string, args ...string) error {
	// These may be set in the go command's own file, and default to GOPRIVATE.
	out, err := runGo(ctx, dir, []string{"GOWORK=off"}, "env", "-json", "GONOPROXY", "GONOSUMDB", "GOVCS")
	if err != nil {
		return err
	}
	var current struct{ GONOPROXY, GONOSUMDB, GOVCS string }
	if err := json.Unmarshal([]byte(out), &current); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	list := func(first, rest string) string { return strings.TrimSuffix(first+","+rest, ",") }
	owner := path.Dir(Qgen) // the go command also tries each prefix of an import path
	_, err = runGo(ctx, dir, []string{
		"GOWORK=off",
		"GONOPROXY=" + list(owner, current.GONOPROXY),
		"GONOSUMDB=" + list(owner, current.GONOSUMDB),
		"GOVCS=" + list(owner+":off", current.GOVCS),
	}, args...)
	return err
}

// resolve has `go list` complete go.mod and go.sum for the imports, and for the
// tools among its other arguments. Unlike `go mod tidy`, it removes nothing and reads none
// of the user's code; unlike `go get`, it looks for no newer version of qgen.
func resolve(ctx context.Context, dir string, imports, args []string) error {
	scratch, err := os.MkdirTemp("", "qgen-imports-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// A package that exists only in an overlay makes the imports the module's own.
	const pkg = "qgenimports"
	var code strings.Builder
	fmt.Fprintln(&code, "package", pkg)
	for _, path := range imports {
		fmt.Fprintf(&code, "import _ %q\n", path)
	}
	codeFile, overlayFile := filepath.Join(scratch, "imports.go"), filepath.Join(scratch, "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{
		map[string]string{filepath.Join(pkg, "imports.go"): codeFile},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(codeFile, []byte(code.String()), 0o600), os.WriteFile(overlayFile, overlay, 0o600)); err != nil {
		return err
	}
	return edit(ctx, dir, slices.Concat([]string{"list", "-mod=mod", "-deps", "-overlay", overlayFile}, args, []string{"./" + pkg})...)
}

// Tidy runs `go mod tidy`.
func Tidy(ctx context.Context, moduleDir string) error { return edit(ctx, moduleDir, "mod", "tidy") }

// Workspace returns the go.work file that applies in dir, or "".
func Workspace(ctx context.Context, dir string) (string, error) {
	out, err := runGo(ctx, dir, nil, "env", "GOWORK")
	if out = strings.TrimSpace(out); out == "off" {
		out = ""
	}
	return out, err
}
