// Package pgbouncer runs a private PgBouncer in transaction mode, for tests. It
// listens on loopback only, asks for a password, and ends when the process that
// started it does, however that ends.
package pgbouncer

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/localpg"
)

const host = "127.0.0.1"

// guardScript runs a program until its own input closes, which the kernel sees
// to when we die, and then removes a folder ($0). It lets go of the log, so that
// the log ends when the program does.
const guardScript = `
trap '' HUP INT TERM
"$@" </dev/null &
exec >/dev/null 2>&1
read -r _
kill -KILL $!
wait
rm -rf "$0"
`

var errPortTaken = errors.New("another process has taken its port")

// Pooler is a running PgBouncer.
type Pooler struct {
	url    url.URL
	guard  *exec.Cmd
	leash  io.Closer     // the guard's input
	logged chan struct{} // closed at the end of the log
}

// Start returns once the pooler takes connections. ctx bounds the start alone.
func Start(ctx context.Context, config Config) (p *Pooler, err error) {
	program, err := findProgram()
	if err != nil {
		return nil, fmt.Errorf("start PgBouncer: %w", err)
	}
	for range 5 {
		if p, err = launch(ctx, program, config); !errors.Is(err, errPortTaken) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("start PgBouncer: %w", err)
	}
	return p, nil
}

func launch(ctx context.Context, program string, config Config) (*Pooler, error) {
	port, err := localpg.FreePort(0)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "qgen-pgbouncer-")
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	p := &Pooler{logged: make(chan struct{}), url: url.URL{
		Scheme: "postgres", User: url.UserPassword(config.Server.User, password),
		Host: net.JoinHostPort(host, strconv.Itoa(port)), Path: "/" + config.Server.Database, RawQuery: "sslmode=disable",
	}}
	var log io.Reader
	ini, err := config.write(dir, port, password)
	if err == nil {
		log, err = p.spawn(dir, program, ini)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	up := make(chan error, 1)
	go func() {
		defer close(p.logged)
		up <- untilUp(log)
		_, _ = io.Copy(io.Discard, log)
	}()
	select {
	case err = <-up:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

func (p *Pooler) spawn(dir, program, ini string) (log io.Reader, err error) {
	args := []string{"-c", guardScript, dir, program}
	if os.Geteuid() == 0 { // which PgBouncer refuses to stay
		args = append(args, "--user", "nobody")
	}
	p.guard = exec.Command("/bin/sh", append(args, ini)...)
	if p.leash, err = p.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if log, err = p.guard.StderrPipe(); err != nil {
		return nil, err
	}
	return log, p.guard.Start()
}

// untilUp reads PgBouncer's own report. A connection would not do: it could
// reach another process that has taken the port.
func untilUp(log io.Reader) error {
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.Contains(line, "process up"):
			return nil
		case strings.Contains(line, "Address already in use"):
			return errPortTaken
		default:
			said.WriteString("\n" + line)
		}
	}
	return fmt.Errorf("it exited:%s", &said)
}

// URL connects to the server's database through the pooler.
func (p *Pooler) URL() string { return p.url.String() }

// Stop ends the pooler and its connections, and removes its files.
func (p *Pooler) Stop() error {
	err := p.leash.Close()
	<-p.logged
	return errors.Join(err, p.guard.Wait())
}
