//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestInitInsideAnApplication(t *testing.T) {
	qgen, u := builtBinary(t), newUser(t)
	own := map[string]string{
		"schema/app.sql": "CREATE TABLE users (id bigint);\n",
		"gen/app.go":     "package gen\n",
		"sqlc.yaml":      "version: \"2\"\n",
	}
	for name, text := range own {
		u.write(name, text)
	}
	u.write("go.mod", "module example.com/app\n\ngo 1.24\n")

	if out := u.expect(0, "qgen dev jobs", qgen, "init"); !strings.Contains(out, "raised the go line") {
		t.Errorf("the change of the go line went unsaid:\n%s", out)
	} else if !strings.Contains(out, "qgen init --bare") {
		t.Errorf("--bare went unsaid:\n%s", out)
	}
	u.run("go", "vet", "./...")
	u.run("go", "list", "-deps", "tool")

	dev := u.with("DATABASE_URL="+pgtest.URL(t)).start(qgen, "dev", "jobs")
	dev.await("using DATABASE_URL")
	dev.await("hello name=world")
	dev.signal(syscall.SIGTERM)
	dev.wait(0)
	if strings.Contains(dev.seen.String(), "postgres://") {
		t.Errorf("the user's URL was repeated:\n%s", &dev.seen)
	}
	if _, err := os.Stat(filepath.Join(u.dir, "jobs/.qgen/postgres")); err == nil {
		t.Error("a private server was made although DATABASE_URL is set")
	}
	for name, text := range own {
		if got := u.read(name); got != text {
			t.Errorf("%s became %q", name, got)
		}
	}
}
