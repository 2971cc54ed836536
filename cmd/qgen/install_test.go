//go:build unix && slow

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate/gomod"
)

func TestInitFromACheckout(t *testing.T) {
	qgen, u := builtBinary(t), newUser(t)
	u.expect(0, "qgen dev shop", qgen, "init", "shop")
	u.expect(1, "a qgen project already", qgen, "init", "shop")
	u = u.in("shop")
	u.run("go", "mod", "tidy", "-diff")
	u.run("go", "vet", "./...")
	u.run("go", "test", "./handlers")
	u.run(qgen, "generate", "--check")
	u.expect(1, "DATABASE_URL is not set", "go", "run", "./cmd/worker")

	const wired = "cmd/worker/wire_gen.go"
	shipped := u.read(wired)
	u.write(wired, shipped+"\n// stale\n")
	must(t, os.RemoveAll(filepath.Join(u.dir, "sqlc.yaml")))
	u.run("go", "generate", "./...")
	if got := u.read(wired); got != shipped {
		t.Errorf("wire's own output differs from the template:\n%s", got)
	}
	u.run(qgen, "generate", "--check")

	// `go tool` passes on a signal that the whole group has had already.
	dev := u.start("go", "tool", "qgen", "dev")
	dev.await("hello name=world")
	dev.signal(syscall.SIGINT)
	dev.wait(0)
}

func TestInitFromAGitURL(t *testing.T) {
	u := newUser(t)
	repo := u.in("repo")
	for _, dir := range []string{"cmd", "examples", "framework", "internal"} {
		must(t, os.CopyFS(filepath.Join(repo.dir, dir), os.DirFS(filepath.Join("../..", dir))))
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		repo.write(name, user{t: t, dir: "../.."}.read(name))
	}
	repo = repo.with("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	repo.run("git", "init", "--initial-branch=main")
	repo.run("git", "add", ".")
	repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot")

	u.with("GOBIN="+u.dir, "GOPRIVATE=github.com/qgen-go", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+repo.dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+gomod.Qgen,
	).run("go", "install", "-ldflags=-s", gomod.Qgen+"/cmd/qgen@main")
	qgen := filepath.Join(u.dir, "qgen")
	version := strings.Fields(u.expect(0, "qgen v0.0.0-", qgen, "version"))[1]
	cache := strings.TrimSpace(u.run("go", "env", "GOMODCACHE"))
	t.Cleanup(func() { evict(t, cache, version) })
	must(t, os.RemoveAll(repo.dir))

	u.run(qgen, "init", "shop", "--module", "example.com/shop")
	shop := u.in("shop")
	if text := shop.read("go.mod"); !strings.Contains(text, gomod.Qgen+" "+version+"\n") || strings.Contains(text, "replace") {
		t.Errorf("go.mod should require %s and replace nothing:\n%s", version, text)
	}
	shop.run("go", "mod", "tidy", "-diff")
	dev := u.start(qgen, "dev", "shop")
	dev.await("hello name=world")
	dev.signal(syscall.SIGINT)
	dev.wait(0)

	evict(t, cache, version)
	u.expect(1, "no longer in the module cache", qgen, "init", "later")
	checkout, err := filepath.Abs("../..")
	must(t, err)
	u.run(qgen, "init", "later", "--source", checkout)
}

// evict takes the test's own version of qgen out of the module cache.
func evict(t *testing.T, cache, version string) {
	t.Helper()
	tree := filepath.Join(cache, gomod.Qgen+"@"+version)
	_ = filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o755)
	})
	must(t, os.RemoveAll(tree))
	for _, ext := range []string{".info", ".lock", ".mod", ".zip", ".ziphash"} {
		must(t, os.RemoveAll(filepath.Join(cache, "cache/download", gomod.Qgen, "@v", version+ext)))
	}
}
