//go:build unix

package queuetest_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

const childVariable = "QGEN_TEST_BE_CHILD"

// child is this test in a process of its own, which holds a database until its input closes.
type child struct {
	*exec.Cmd
	input                     io.Closer
	database, address, folder string
}

func startChild(t *testing.T, serverURL string) child {
	c := child{Cmd: exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")}
	c.Env = append(os.Environ(), childVariable+"=1", "DATABASE_URL="+serverURL)
	r := rig{T: t}
	input, err := c.StdinPipe()
	r.must(nil, err)
	output, err := c.StdoutPipe()
	r.must(nil, err)
	r.must(nil, c.Start())
	lines := bufio.NewReader(output)
	line, _ := lines.ReadString('\n')
	fields := strings.Split(strings.TrimSpace(line), "\t")
	if len(fields) != 3 {
		rest, _ := io.ReadAll(lines)
		t.Fatalf("the child said: %s%s", line, rest)
	}
	c.input, c.database, c.address, c.folder = input, fields[0], fields[1], fields[2]
	return c
}

func beChild(t *testing.T) {
	pool := queuetest.Database(t, setUp...)
	queuetest.Advance(t, pool, time.Hour)
	var folder string
	err := pool.QueryRow(t.Context(), "SELECT coalesce((SELECT setting FROM pg_settings WHERE name = 'data_directory'), '?')").Scan(&folder)
	if err != nil {
		t.Fatal(err)
	}
	config := pool.Config().ConnConfig
	fmt.Printf("%s\t%s\t%s\n", config.Database, net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), folder)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestPrivateServerEndsWithTheTestProcess(t *testing.T) {
	for _, end := range []string{"exit", "kill"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			if os.Getenv(childVariable) != "" {
				beChild(t)
				return
			}
			c := startChild(t, "")
			if _, err := os.Stat(c.folder); err != nil {
				t.Fatal(err)
			}
			if end == "kill" {
				_ = c.Process.Kill()
			}
			_ = c.input.Close()
			if err := c.Wait(); (err != nil) != (end == "kill") {
				t.Errorf("the child ended with %v", err)
			}
			// The server is not our child, so there is nothing to wait on.
			for deadline := time.Now().Add(time.Minute); c.leftSomething(); time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the server or %s is left", c.folder)
				}
			}
		})
	}
}

func (c child) leftSomething() bool {
	if _, err := os.Stat(c.folder); err == nil {
		return true
	}
	conn, err := net.Dial("tcp", c.address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func TestDatabaseOfTheURLIsLeftAlone(t *testing.T) {
	t.Parallel()
	if os.Getenv(childVariable) != "" {
		beChild(t)
		return
	}
	url := pgtest.URL(t)
	given := pgtest.Connect(t, url)
	separator := " "
	if strings.Contains(url, "?") {
		separator = "&"
	} else if strings.Contains(url, "://") {
		separator = "?"
	}
	c := startChild(t, url+separator+"search_path=public") // which must not hide the clock
	want := func(exists bool) {
		t.Helper()
		var found, touched bool
		err := given.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1),
			EXISTS (SELECT FROM pg_namespace WHERE nspname IN ('qgen', 'queue', 'queuetest'))`, c.database).Scan(&found, &touched)
		if err != nil || found != exists || touched {
			t.Errorf("the child's database exists: %v, want %v; the given one was changed: %v; error: %v", found, exists, touched, err)
		}
	}
	want(true)
	_ = c.input.Close()
	if err := c.Wait(); err != nil {
		t.Error(err)
	}
	want(false)
}

func TestDatabaseNamesTheStepThatFails(t *testing.T) {
	t.Parallel()
	wantFailure(t, func(t testing.TB) {
		queuetest.Database(t, queuetest.SQL("CREATE TABLE a (); CREATE TABLE b ()"), queuetest.SQL("TABLE a; TABLE b; TABLE missing"))
	}, "step 2", `"missing" does not exist`)
}
