package dev

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// supervise runs cmd and returns its exit code. The console gives Ctrl-C to
// every process on it, so there is nothing to pass on; a second one kills cmd.
func supervise(cmd *exec.Cmd, signals chan os.Signal) (int, error) {
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("run %s: %w", cmd.Args[0], err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var presses presses
	for {
		select {
		case <-signals:
			if presses.add(time.Now()) && presses.count > 1 {
				_ = cmd.Process.Kill() // fails only if it has ended
			}
		case err := <-exited:
			if _, ended := errors.AsType[*exec.ExitError](err); err != nil && !ended {
				return 0, err
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
