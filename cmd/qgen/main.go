// Command qgen generates and runs typed job queues on PostgreSQL.
package main

import (
	"os"

	"github.com/qgen-go/qgen/internal/cli"
	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
)

func main() {
	sqlc.ServeChild()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
