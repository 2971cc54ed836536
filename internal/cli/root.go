// Package cli is the qgen command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// The help lists commands in the order in which they are added.
func init() { cobra.EnableCommandSorting = false }

func addCommands(root *cobra.Command) {
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
		}
		root.AddCommand(commands...)
	}
	group("build", "Build and deploy:", initCommand(), devCommand(), generateCommand(), migrateCommand(), grantsCommand())
	group("look", "Look at queues:", statusCommand(), doctorCommand(), listCommand(), showCommand(), groupCommand(), uiCommand())
	group("change", "Change queues:", enqueueCommand(), rescheduleCommand(), updateCommand(), retrying.command(), cancelling.command(), markingDone.command(), purging.command(),
		signalCommand(), settleCommand(), rewindCommand(), eraseCommand(), pauseCommand(), resumeCommand(), rateCommand(), concurrencyCommand(), keyCommand(), limitCommand())
	group("river", "Come from River:", importCommand(), moveCommand())
	root.AddCommand(versionCommand())
}

// Main runs the command that args name, and returns its exit code. SIGINT and
// SIGTERM cancel the command's context.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A later signal ends a command that is slow to notice the first. Not at
	// once: under `go tool`, one Ctrl-C arrives twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return report(stderr, err)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "qgen",
		Short: "Typed job queues for Go, on PostgreSQL",
		Long: `qgen turns queues declared in SQL into migrations, typed Go clients and
handler interfaces, and runs them on PostgreSQL.`,
		Example: `  qgen init shop    # make a project that builds and runs
  qgen dev shop     # run its worker on a local PostgreSQL
  qgen generate     # after an edit in schema/
  qgen migrate      # apply the migrations to $DATABASE_URL
  qgen status       # see what its queues hold
  qgen doctor       # see what is stuck, and why`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("qgen {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	addCommands(root)
	pointToHelp(root)
	return root
}

func pointToHelp(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		pointToHelp(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return usageError(cmd, check(cmd, args)) }
		}
	}
}

// usageError adds a pointer to the help, in place of the whole of it.
func usageError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// exitCode is an error that sets the exit code and prints nothing.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if list, ok := errors.AsType[diag.List](err); ok {
		fmt.Fprintln(stderr, list.Error())
	} else {
		fmt.Fprintln(stderr, "qgen:", plaintext.Lines(urlPassword.ReplaceAllString(err.Error(), "${1}xxxxx@")))
	}
	return 1
}

// urlPassword is in an error that repeats a database's URL, given where something else belongs.
// One that was taken for a path has lost a slash.
var urlPassword = regexp.MustCompile(`(postgres(?:ql)?:/+[^\s:/@]*:)\S*@`)

// completeFolder completes the first argument as a folder.
func completeFolder(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// folderArg is the optional DIR argument.
func folderArg(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
