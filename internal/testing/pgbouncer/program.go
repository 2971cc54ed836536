//go:build pgbouncer

package pgbouncer

import (
	"errors"
	"os/exec"
)

func findProgram() (string, error) {
	// Debian's place for it is not on an ordinary user's PATH.
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("it is not installed; run `apt-get install pgbouncer` or `brew install pgbouncer`")
}
