//go:build unix

package integration

import (
	"os"
	"syscall"
)

func stopProcess() { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) }
