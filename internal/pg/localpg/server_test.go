//go:build unix

package localpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const parentVariable = "QGEN_TEST_BE_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(parentVariable) != "" {
		beParent()
	}
	os.Exit(m.Run())
}

// beParent starts a server, says where it is, and panics when its input closes.
func beParent() {
	server, err := Start(context.Background(), Config{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s\t%s\n", server.URL(), server.folder.dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
	panic("as asked")
}

func mustStart(t *testing.T, config Config) *Server {
	t.Helper()
	server, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

// query runs statements and returns the last value that they gave.
func query(t *testing.T, url, sql string) (last string) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	must(t, err)
	for _, result := range results {
		for _, row := range result.Rows {
			last = string(row[0])
		}
	}
	return last
}

func listening(t *testing.T, serverURL string) bool {
	t.Helper()
	u, err := url.Parse(serverURL)
	must(t, err)
	conn, err := net.Dial("tcp", u.Host)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func TestTemporaryServer(t *testing.T) {
	t.Setenv("PGDATA", "/nowhere")
	server := mustStart(t, Config{Settings: map[string]string{
		"fsync": "off", "cluster_name": `a "b" $(c) 'd'`, "listen_addresses": "*",
	}})
	for setting, want := range map[string]string{
		"server_encoding":         "UTF8",
		"fsync":                   "off",
		"cluster_name":            `a "b" $(c) 'd'`,
		"listen_addresses":        "127.0.0.1",
		"unix_socket_directories": "",
	} {
		if got := query(t, server.URL(), "SHOW "+setting); got != want {
			t.Errorf("%s = %q, want %q", setting, got, want)
		}
	}
	_, err := pgx.Connect(t.Context(), strings.Replace(server.URL(), server.folder.password, "wrong", 1))
	wantError(t, err, "password authentication failed")

	address, pid := server.URL(), server.PID()
	if !server.folder.ready(pid) {
		t.Errorf("PID() = %d, which is not the postmaster", pid)
	}
	query(t, address, "CREATE TABLE logged AS SELECT 1; CREATE UNLOGGED TABLE unlogged AS SELECT 1")
	const rows = "SELECT format('%s %s', (SELECT count(*) FROM logged), (SELECT count(*) FROM unlogged))"

	must(t, server.Restart(t.Context()))
	if got := query(t, address, rows); got != "1 1" || server.PID() == pid {
		t.Errorf("after Restart: rows = %s, pid %d was %d", got, server.PID(), pid)
	}

	must(t, server.Crash())
	if listening(t, address) || server.PID() != 0 {
		t.Error("the server runs after Crash")
	}
	must(t, server.Restart(t.Context()))
	if got := query(t, address, rows); got != "1 0" {
		t.Errorf("after Crash: rows = %s; recovery should have emptied the unlogged table alone", got)
	}

	must(t, server.Stop())
	if listening(t, address) || exists(server.folder.dir) {
		t.Error("the server or its folder is left after Stop")
	}
	wantError(t, server.Restart(t.Context()), "stopped for good")
}

func TestKeptServer(t *testing.T) {
	// When the test runs as root, the server's account cannot pass this folder.
	closed := filepath.Join(t.TempDir(), "closed")
	must(t, os.Mkdir(closed, 0o700))
	config := Config{Dir: filepath.Join(closed, "it's a $folder")}

	first := mustStart(t, config)
	query(t, first.URL(), "CREATE TABLE kept AS SELECT 'still here'")
	query(t, first.URL(), "CREATE DATABASE another")
	query(t, first.URL(), "ALTER SYSTEM SET work_mem = '7MB'")
	_, err := Start(t.Context(), config)
	wantError(t, err, config.Dir, "in use by another server")
	must(t, first.Stop())

	_, err = Start(t.Context(), Config{Dir: config.Dir, Settings: map[string]string{"no_such": "1"}})
	wantError(t, err, `unrecognized configuration parameter "no_such"`)

	second := mustStart(t, config)
	if got := query(t, first.URL(), "TABLE kept"); got != "still here" {
		t.Errorf("kept = %q", got)
	}
	must(t, second.Stop())

	squatter, err := net.Listen("tcp", fmt.Sprintf("%s:%d", host, first.port))
	must(t, err)
	defer squatter.Close()
	if got := query(t, mustStart(t, config).URL(), "SHOW work_mem"); got != "7MB" {
		t.Errorf("on another port, work_mem = %q", got)
	}

	if info, err := os.Stat(closed); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the parent folder was opened up: %v, %v", info.Mode(), err)
	}
}

func TestServerEndsWithItsParent(t *testing.T) {
	for _, end := range []string{"kill", "panic"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			self, err := os.Executable()
			must(t, err)
			parent := exec.CommandContext(t.Context(), self)
			parent.Env = append(os.Environ(), parentVariable+"=1")
			stdin, err := parent.StdinPipe()
			must(t, err)
			stdout, err := parent.StdoutPipe()
			must(t, err)
			must(t, parent.Start())
			line, err := bufio.NewReader(stdout).ReadString('\n')
			must(t, err)
			address, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if !listening(t, address) {
				t.Fatal("the server is not up")
			}

			if end == "kill" {
				must(t, parent.Process.Kill())
			} else {
				must(t, stdin.Close())
			}
			if parent.Wait() == nil {
				t.Error("the parent exited cleanly")
			}
			// Neither is our child, so there is nothing to wait on.
			for deadline := time.Now().Add(time.Minute); listening(t, address) || exists(dir); time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the server or %s outlived the parent", dir)
				}
			}
		})
	}
}
