//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

const shell = "/bin/sh"

// watchScript reads process ids until its input closes, which the kernel sees
// to when we die. It then ends the last one, and removes a temporary folder
// ($2) once the server has let go of its pid file ($1).
const watchScript = `
trap '' HUP INT TERM
pid=
while read -r line; do pid=$line; done
if [ -n "$pid" ] && kill -QUIT "$pid"; then
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		sleep 1
		[ -e "$1" ] || break
	done
fi
[ -z "$2" ] || rm -rf "$2"
`

// gateScript holds a program back until the watcher knows of it.
const gateScript = `read -r _ && exec "$@"`

// guard ends a program when this process dies. It watches one at a time.
type guard struct {
	watcher *exec.Cmd
	pids    io.WriteCloser
}

func newGuard(f *folder) (*guard, error) {
	var remove string
	if f.temporary {
		remove = f.dir
	}
	watcher := exec.Command(shell, "-c", watchScript, "qgen-postgres-guard", f.path(pidFile), remove)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pids, err := watcher.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return &guard{watcher, pids}, nil
}

func (g *guard) start(cmd *exec.Cmd) error {
	cmd.Args = append([]string{shell, "-c", gateScript, "qgen-postgres-gate", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = shell
	gate, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if _, err = fmt.Fprintln(g.pids, cmd.Process.Pid); err == nil {
		_, err = fmt.Fprintln(gate)
	}
	if err := errors.Join(err, gate.Close()); err != nil {
		return errors.Join(err, cmd.Wait())
	}
	return nil
}

// forget is for when the program has ended, and its id may go to another process.
func (g *guard) forget() {
	_, _ = fmt.Fprintln(g.pids) // a watcher that is gone has nothing to forget
}

func (g *guard) close() error {
	return errors.Join(g.pids.Close(), g.watcher.Wait())
}

func (installation) signal(p *os.Process, mode shutdown) error {
	if mode == immediate {
		return p.Signal(syscall.SIGQUIT)
	}
	return p.Signal(syscall.SIGINT)
}
