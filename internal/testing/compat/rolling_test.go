//go:build slow

package compat

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// firstRelease is its commit, which the checkout's history has to have.
const firstRelease = "a976974"

func checkOut(t *testing.T, commit string) string {
	archive, err := exec.CommandContext(t.Context(), "git", "-C", usertest.Checkout, "archive", commit).Output()
	must(t, err)
	dir := t.TempDir()
	for files := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if name := filepath.Join(dir, header.Name); header.Typeflag == tar.TypeReg {
			content, err := io.ReadAll(files)
			must(t, errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, content, 0o666)))
		}
	}
}

// application builds the first frozen project with the program in testdata/rolling, after some change to it.
func application(t *testing.T, change func(dir string)) string {
	dir := thaw(t, "v1")
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(read(t, "testdata", "rolling", "main.go")), 0o666))
	change(dir)
	goIn(t, dir, "build", "-mod=mod", "-o", "application")
	return filepath.Join(dir, "application")
}

func goIn(t *testing.T, dir string, args ...string) {
	if _, stderr, err := usertest.Go(t, dir, nil, args...); err != nil {
		t.Fatal(err, stderr)
	}
}

// It takes the steps that the manual gives, under load.
func TestARollingUpgradeFromTheFirstReleaseAndBack(t *testing.T) {
	old := application(t, func(dir string) {
		goIn(t, dir, "mod", "edit", "-replace", "github.com/qgen-go/qgen="+checkOut(t, firstRelease))
	})
	raised := application(t, func(string) {})
	regenerated := application(t, func(dir string) { must(t, regenerate(t, dir)) })

	url := pgtest.URL(t)
	r := pgtest.NewRig(t, url)
	r.Exec(`CREATE TABLE public.blocked (n bigint PRIMARY KEY); CREATE TABLE public.sent (n bigserial, process text);
		CREATE TABLE public.ran (nth bigserial, process text, queue text, n bigint, account text)`)
	holds := func(condition string, args ...any) func() bool {
		return func() (is bool) {
			r.Must(r.Pool.QueryRow(t.Context(), "SELECT "+condition, args...).Scan(&is))
			return is
		}
	}
	stops := map[string]func(){}
	start := func(name, program, mode string) {
		cmd := exec.CommandContext(t.Context(), program, name, mode)
		cmd.Env, cmd.Stderr = append(os.Environ(), "DATABASE_URL="+url), t.Output()
		input, err := cmd.StdinPipe()
		must(t, errors.Join(err, cmd.Start()))
		stops[name] = func() { must(t, errors.Join(input.Close(), cmd.Wait())) }
	}
	stop := func(names ...string) {
		for _, name := range names {
			stops[name]()
			delete(stops, name)
		}
	}
	// From now on, each process that is running has to produce, and to handle what the others produce in each queue.
	together := func() {
		var sent int64
		r.Must(r.Pool.QueryRow(t.Context(), "SELECT coalesce(max(n), 0) FROM public.sent").Scan(&sent))
		for handler := range stops {
			for producer := range stops {
				r.Until(handler+" to handle the messages of "+producer, holds(`count(DISTINCT ran.queue) = 6 FROM public.ran JOIN public.sent USING (n)
					WHERE n > $1 AND ran.process = $2 AND sent.process = $3`, sent, handler, producer))
			}
		}
	}

	start("old", old, "migrate")
	together()
	start("raised", raised, "work")
	together()
	early := exec.CommandContext(t.Context(), regenerated, "early", "drain")
	early.Env = append(os.Environ(), "DATABASE_URL="+url)
	_, err := early.StdinPipe() // which stays open
	must(t, err)
	if out, err := early.CombinedOutput(); err == nil || !bytes.Contains(out, []byte("run `qgen migrate`")) {
		t.Fatalf("before its migration, regenerated code gave %v: %s", err, out)
	}
	start("regenerated", regenerated, "migrate")
	together()
	stop("old", "raised")
	together()
	start("rolled back", old, "migrate")
	together()
	start("draining", old, "drain")
	stop("regenerated", "rolled back")
	r.Until("every message", holds("(SELECT count(*) FROM public.ran) >= 6 * (SELECT count(*) FROM public.sent)"))
	stop("draining")

	plantest.Expect(t, r.Pool, "SELECT count(*) FROM (SELECT FROM public.ran GROUP BY queue, n HAVING count(*) > 1) AS doubled", "0")
	plantest.Expect(t, r.Pool, "SELECT string_agg(DISTINCT queue, ', ') FROM public.ran", "ask, event, log done, log group, mail, post")
	plantest.Expect(t, r.Pool, `SELECT count(*) FROM (SELECT n < lag(n) OVER (PARTITION BY account ORDER BY nth) AS early FROM public.ran WHERE queue = 'event') AS e WHERE early`, "0")
	plantest.Expect(t, r.Pool, "SELECT max(version) FROM qgen.migrations", "3")
}
