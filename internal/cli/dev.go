package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/cli/dev"
	"github.com/qgen-go/qgen/internal/compiler/project"
)

func devCommand() *cobra.Command {
	var options dev.Options
	cmd := &cobra.Command{
		Use:   "dev [DIR] [--no-migrate] [-- COMMAND]",
		Short: "Run the worker against a local PostgreSQL",
		Long: `Generate, start PostgreSQL, migrate, and run the project's ./cmd/worker, or
COMMAND, in the project's folder with DATABASE_URL set. The dashboard is served
on loopback meanwhile, at the address that is printed.

If DATABASE_URL is set already, that database is used. Otherwise a private
server runs until the command ends, and keeps its data in .qgen/.

Ctrl-C lets the worker drain before the server stops. qgen exits with the
command's exit code.`,
		Example: `  qgen dev
  qgen dev examples/hello
  qgen dev -- go test ./...
  qgen dev -- sh -c 'psql "$DATABASE_URL"'
  qgen dev --no-migrate -- sh -c 'psql "$DATABASE_URL" -f app.sql'`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			own, command := splitAtDash(cmd, args)
			if len(own) > 1 {
				return errors.New("dev takes one folder; put -- before a command")
			}
			if cmd.ArgsLenAtDash() >= 0 && len(command) == 0 {
				return errors.New("expected a command after --")
			}
			return nil
		},
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, command := splitAtDash(cmd, args)
			p, err := project.Load(folderArg(own))
			if err != nil {
				return err
			}
			options.Command, options.Stdout, options.Stderr = command, cmd.OutOrStdout(), cmd.ErrOrStderr()
			code, err := dev.Run(cmd.Context(), p, options)
			if err != nil || code == 0 {
				return err
			}
			return exitCode(code)
		},
	}
	cmd.Flags().BoolVar(&options.NoMigrate, "no-migrate", false, "apply no migration, as when COMMAND creates what the queues are built on")
	return cmd
}

func splitAtDash(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}
