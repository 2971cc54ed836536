//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// binDir holds the binary built from this checkout.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "qgen-bin-"); err != nil {
		panic(err)
	}
	code := pgtest.Main(m)
	os.RemoveAll(binDir)
	os.Exit(code)
}

var buildOnce = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s", "-o", binDir, ".").CombinedOutput()
})

func builtBinary(t *testing.T) string {
	t.Helper()
	if out, err := buildOnce(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(binDir, "qgen")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// user runs commands in a folder, as someone with no database and no settings for qgen.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user {
	t.Helper()
	// This proxy comes first. It refuses qgen, and sends the rest on to the usual ones.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "qgen") {
			t.Errorf("the module proxy was asked for %s", r.URL.Path)
			http.Error(w, "unpublished", http.StatusForbidden)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(proxy.Close)
	u := user{t: t, dir: t.TempDir()}
	return u.with("GOPROXY="+proxy.URL+","+strings.TrimSpace(u.run("go", "env", "GOPROXY")),
		"DATABASE_URL=", "QGEN_SOURCE=", "GOPRIVATE=", "GIT_ALLOW_PROTOCOL=file",
		"WORKER_QUEUES=", "WORKER_CONCURRENCY=", "WORKER_ADDR=", "OTEL_SDK_DISABLED=", "OTEL_TRACES_EXPORTER=",
		"OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=")
}

func (u user) with(env ...string) user {
	u.env = slices.Concat(u.env, env)
	return u
}

func (u user) in(dir string) user {
	u.dir = filepath.Join(u.dir, dir)
	return u
}

func (u user) command(name string, args ...string) *exec.Cmd {
	// Only so that a hang fails with the output so far.
	ctx, cancel := context.WithTimeout(u.t.Context(), 8*time.Minute)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = u.dir
	cmd.Env = append(cmd.Environ(), u.env...)
	return cmd
}

// run returns the output of a command that must succeed.
func (u user) run(name string, args ...string) string {
	u.t.Helper()
	return u.expect(0, "", name, args...)
}

func (u user) expect(code int, text, name string, args ...string) string {
	u.t.Helper()
	cmd := u.command(name, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		u.t.Fatalf("%s: %v, want exit code %d and %q in:\n%s", cmd, err, code, text, out)
	}
	return string(out)
}

func (u user) read(name string) string {
	u.t.Helper()
	text, err := os.ReadFile(filepath.Join(u.dir, name))
	must(u.t, err)
	return string(text)
}

func (u user) write(name, text string) {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(u.t, os.WriteFile(path, []byte(text), 0o644))
}

// job is a command that runs while the test reads its output.
type job struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	seen  strings.Builder
}

func (u user) start(name string, args ...string) *job {
	u.t.Helper()
	cmd := u.command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.StdoutPipe()
	must(u.t, err)
	cmd.Stderr = cmd.Stdout
	must(u.t, cmd.Start())
	return &job{t: u.t, cmd: cmd, lines: bufio.NewScanner(out)}
}

func (j *job) scan() bool {
	more := j.lines.Scan()
	fmt.Fprintln(&j.seen, j.lines.Text())
	return more
}

// await reads up to the next match of pattern, and returns that.
func (j *job) await(pattern string) string {
	j.t.Helper()
	re := regexp.MustCompile(pattern)
	for j.scan() {
		if match := re.FindString(j.lines.Text()); match != "" {
			return match
		}
	}
	j.t.Fatalf("%s ended without %q:\n%s", j.cmd, pattern, &j.seen)
	return ""
}

// signal goes to the job's process group, as a terminal's would.
func (j *job) signal(sig syscall.Signal) {
	j.t.Helper()
	must(j.t, syscall.Kill(-j.cmd.Process.Pid, sig))
}

// wait reads until every process that shares the job's output has ended.
func (j *job) wait(codes ...int) {
	j.t.Helper()
	for j.scan() {
	}
	if err := j.cmd.Wait(); !slices.Contains(codes, j.cmd.ProcessState.ExitCode()) {
		j.t.Fatalf("%s: %v, want exit code %d:\n%s", j.cmd, err, codes, &j.seen)
	}
}
