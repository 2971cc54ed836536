//go:build unix

package dev

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// killAfter is the signal, counting from 1, that goes on as SIGKILL. The first
// asks a worker to drain, and the second ends one that handles signals well.
const killAfter = 3

// groupPoll is how often to look whether a process group has emptied, of which
// the system gives no notice.
const groupPoll = 50 * time.Millisecond

// supervise runs cmd in a process group of its own, and passes signals to the
// whole group: a wrapper such as `go run` or a shell would keep them from the
// worker. It returns cmd's exit code once the group has ended.
func supervise(cmd *exec.Cmd, signals chan os.Signal) (int, error) {
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	defer lendTerminal(cmd)()

	// Descendants inherit the pipe, so it closes when the last of them has gone.
	lifeline, held, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer lifeline.Close()
	cmd.ExtraFiles = []*os.File{held}
	err = cmd.Start()
	held.Close()
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", cmd.Args[0], err)
	}
	g := group{id: cmd.Process.Pid, goCommand: filepath.Base(cmd.Path) == "go"}
	dismiss, err := g.endWithUs()
	if err != nil {
		return 0, errors.Join(err, g.send(syscall.SIGKILL), cmd.Wait())
	}
	defer dismiss()

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for waiting := true; waiting; {
		select {
		case received := <-signals:
			g.forward(received)
		case err = <-exited:
			waiting = false
		}
	}
	g.drain(lifeline, signals)

	if _, ended := errors.AsType[*exec.ExitError](err); err != nil && !ended {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// group is the command's process group.
type group struct {
	id        int
	goCommand bool
	presses   presses
}

func (g *group) send(sig syscall.Signal) error { return syscall.Kill(-g.id, sig) }

func (g *group) forward(received os.Signal) {
	if !g.presses.add(time.Now()) {
		return
	}
	sig := syscall.SIGTERM
	switch {
	case g.presses.count >= killAfter:
		sig = syscall.SIGKILL
	case received == os.Interrupt, g.goCommand: // the go command waits for its child only after SIGINT
		sig = syscall.SIGINT
	}
	_ = g.send(sig) // fails only if the group has ended
}

// drain waits for what the command left running, which still needs the
// database. Either sign of the end will do: a zombie stays in the group, and a
// daemon that left the group keeps the pipe.
func (g *group) drain(lifeline io.Reader, signals <-chan os.Signal) {
	if g.presses.count == 0 {
		g.forward(syscall.SIGTERM)
	}
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(closed)
	}()
	tick := time.NewTicker(groupPoll)
	defer tick.Stop()
	for g.send(0) == nil {
		select {
		case received := <-signals:
			g.forward(received)
		case <-closed:
			return
		case <-tick.C:
		}
	}
}

// endWithUs has the group killed if this process dies before calling dismiss.
// Its database would be gone, so there is nothing to drain to.
func (g *group) endWithUs() (dismiss func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", `read -r _ || kill -s KILL -- "-$1"`, "qgen-dev-guard", strconv.Itoa(g.id))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := watcher.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		fmt.Fprintln(stdin)
		_ = watcher.Wait()
	}, nil
}

// lendTerminal makes cmd the foreground job if it reads a terminal that is
// ours, as psql would. The returned function takes the terminal back.
func lendTerminal(cmd *exec.Cmd) (reclaim func()) {
	// Writing to the terminal from the background must stop neither of us.
	signal.Ignore(syscall.SIGTTOU)
	terminal, ok := cmd.Stdin.(*os.File)
	if !ok {
		return func() {}
	}
	fd, ours := int(terminal.Fd()), syscall.Getpgrp()
	if foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || foreground != ours {
		return func() {}
	}
	// Ctrl-Z would stop cmd alone, and leave the terminal with nobody reading it.
	signal.Ignore(syscall.SIGTSTP)
	cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, fd
	return func() { _ = unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, ours) }
}
