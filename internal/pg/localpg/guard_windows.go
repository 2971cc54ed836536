package localpg

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

// guard ends programs when this process dies: they belong to a job object, of
// which this process holds the only handle.
type guard struct{ job windows.Handle }

func newGuard(*folder) (*guard, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &guard{job}, nil
}

func (g *guard) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	err := cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
	if err := errors.Join(err, assignErr); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return nil
}

func (*guard) forget() {}

func (g *guard) close() error { return windows.CloseHandle(g.job) }

// signal goes through pg_ctl, since PostgreSQL emulates signals on Windows.
func (i installation) signal(p *os.Process, mode shutdown) error {
	name := "INT"
	if mode == immediate {
		name = "QUIT"
	}
	return i.command(context.Background(), account{}, "pg_ctl", "kill", name, strconv.Itoa(p.Pid)).Run()
}
