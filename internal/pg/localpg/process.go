package localpg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// shutdown is a way to end a server.
type shutdown int

const (
	fast      shutdown = iota // roll back, write a checkpoint, exit
	immediate                 // exit; the next start recovers
)

const (
	readyPoll = 5 * time.Millisecond
	patience  = time.Minute // for a shutdown, before the process is killed
)

var errPortTaken = errors.New("another process has taken the server's port")

// process is one running PostgreSQL program.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// spawn starts one of the installation's programs, under guard, as s.process.
func (s *Server) spawn(name string, args ...string) error {
	log, err := s.folder.newLog()
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := s.install.command(context.Background(), s.folder.owner, name, args...)
	cmd.Stdout, cmd.Stderr = log, log
	s.folder.entry.handTo(cmd)
	if err := s.guard.start(cmd); err != nil {
		return fmt.Errorf("run %s: %w", name, err)
	}
	p := &process{cmd: cmd, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		s.guard.forget()
		close(p.done)
	}()
	s.process = p
	return nil
}

// initialise makes the data under another name and then renames it, so that an
// interrupted run is never taken for a database.
func (s *Server) initialise(ctx context.Context, primary *Server) error {
	f := s.folder
	if err := os.RemoveAll(f.path(newDataDir)); err != nil {
		return err
	}
	if err := os.Mkdir(f.path(newDataDir), 0o700); err != nil {
		return err
	}
	if err := errors.Join(f.owner.own(f.path(newDataDir)), f.owner.own(f.path(passwordFile))); err != nil {
		return err
	}
	program, args := "initdb", []string{
		"--pgdata", f.entry.path(newDataDir), "--pwfile", f.entry.path(passwordFile),
		"--username", superuser, "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C",
	}
	if primary != nil {
		if err := f.follow(primary.folder); err != nil {
			return err
		}
		program, args = "pg_basebackup", []string{
			"--pgdata", f.entry.path(newDataDir), "--checkpoint", "fast", "--write-recovery-conf",
			"--dbname", fmt.Sprintf("host=%s port=%d user=%s passfile='%s'", host, primary.port, superuser,
				strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(f.entry.path(loginFile))),
		}
	}
	if f.temporary {
		args = append(args, "--no-sync")
	}
	if err := s.spawn(program, args...); err != nil {
		return err
	}
	p := s.process
	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), s.halt(immediate))
	case <-p.done:
		s.process = nil
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w\n%s", program, p.err, f.logTail())
	}
	return os.Rename(f.path(newDataDir), f.path(dataDir))
}

// launch starts the postmaster and waits until it is ready.
func (s *Server) launch(ctx context.Context) error {
	args := []string{"-D", s.folder.entry.path(dataDir)}
	for _, name := range slices.Sorted(maps.Keys(s.settings)) {
		args = append(args, "-c", name+"="+s.settings[name])
	}
	// These come last, so that they win.
	args = append(args, "-h", host, "-p", strconv.Itoa(s.port), "-c", "unix_socket_directories=")
	if err := s.spawn("postgres", args...); err != nil {
		return err
	}

	p := s.process
	tick := time.NewTicker(readyPoll)
	defer tick.Stop()
	for !s.folder.ready(p.pid()) {
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), s.halt(immediate))
		case <-p.done:
			s.process = nil
			log := s.folder.logTail()
			if strings.Contains(log, "could not create any TCP/IP sockets") {
				return fmt.Errorf("%w\n%s", errPortTaken, log)
			}
			return fmt.Errorf("the server exited (%s)\n%s", p.cmd.ProcessState, log)
		case <-tick.C:
		}
	}
	return nil
}

// halt ends the running program, if there is one, and waits for it.
func (s *Server) halt(mode shutdown) error {
	p := s.process
	if p == nil {
		return nil
	}
	s.process = nil
	if err := s.install.signal(p.cmd.Process, mode); err != nil {
		_ = p.cmd.Process.Kill() // fails only if it has ended already
	}
	select {
	case <-p.done:
		return nil
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.done
		return fmt.Errorf("stop PostgreSQL: it did not shut down within %s and was killed", patience)
	}
}
