//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// fleet is the processes of the workers and of the crowd. The first worker is never replaced, so that a leak in it would show.
type fleet struct {
	role    role
	log     *os.File
	workers []*process
	crowd   *process
}

type process struct {
	number int32
	cmd    *exec.Cmd
	exited chan error
}

// start starts a worker, in the given place.
func (f *fleet) start(place int) (err error) {
	f.workers[place], err = f.spawn(false)
	return err
}

func (f *fleet) startCrowd() (err error) {
	f.crowd, err = f.spawn(true)
	return err
}

func (f *fleet) spawn(crowd bool) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f.role.Process, f.role.Crowd = f.role.Process+1, crowd
	text, err := json.Marshal(f.role)
	if err != nil {
		return nil, err
	}
	p := &process{number: f.role.Process, cmd: exec.Command(self), exited: make(chan error, 1)}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), roleVariable+"="+string(text)), f.log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exited <- p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) signal(s syscall.Signal) error { return p.cmd.Process.Signal(s) }

// end returns once the process has exited, with the error of its exit.
func (p *process) end(s syscall.Signal) error {
	_ = p.signal(s) // it fails only if the process has exited
	return <-p.exited
}

// alive lists the workers' numbers, and fails if one has exited by itself.
func (f *fleet) alive() (numbers []int32, err error) {
	for _, p := range f.workers {
		select {
		case err := <-p.exited:
			return nil, fmt.Errorf("worker %d exited by itself: %w", p.number, err)
		default:
			numbers = append(numbers, p.number)
		}
	}
	return numbers, nil
}

func (f *fleet) close() {
	for _, p := range append(f.workers, f.crowd) {
		if p != nil {
			_ = p.end(syscall.SIGKILL)
		}
	}
	_ = f.log.Close()
}

// megabytes is a process's resident size.
func (p *process) megabytes() (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, line, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(line, &mb)
	return mb / 1000
}
