// Package sqlc runs the sqlc that is linked into this binary.
package sqlc

import (
	"os"

	"github.com/sqlc-dev/sqlc/pkg/cli"
)

// subcommand makes the binary act as sqlc. sqlc exits the process when it
// fails, so it runs in a child.
const subcommand = "__sqlc"

// ServeChild runs sqlc and exits if this process was started to do that, and
// otherwise returns. Call it first in main, and in TestMain where tests generate.
func ServeChild() {
	if len(os.Args) > 1 && os.Args[1] == subcommand {
		os.Exit(cli.Run(os.Args[2:]))
	}
}
