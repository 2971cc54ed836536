//go:build !pgbouncer

package pgbouncer

import "errors"

// findProgram fails even where PgBouncer is installed, so that no test outside its suite comes to depend on it.
func findProgram() (string, error) {
	return "", errors.New("`go test ./...` must pass without it; put the test in a file with the build tag pgbouncer")
}
