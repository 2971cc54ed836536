package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/cli/scaffold"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func initCommand() *cobra.Command {
	var options scaffold.Options
	var bare bool
	var format string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a project that builds and runs",
		Long: `Make a project in DIR, or in the current folder: one queue, its handler, and a
worker wired by google/wire, with metrics, traces and health probes.

Inside a Go module the project joins that module. Where a path that it needs is
taken, such as schema/, gen/ or sqlc.yaml, it goes in a folder of its own, jobs/.
No file is overwritten.

For an application that exists already, --bare writes only qgen.yaml and a first
declaration, and prints the next steps. It finds out whether the module migrates
with goose or golang-migrate, and leaves go.mod alone.`,
		Example: `  qgen init shop
  qgen init shop --module example.com/shop
  qgen init internal/jobs    # inside an existing module
  qgen init --bare           # the same, with no worker and no tools`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case bare && options.Module != "":
				return errors.New("--bare adds to the module that is there; leave out --module")
			case bare && options.Checkout != "":
				return errors.New("--bare leaves go.mod alone; leave out --source, and set QGEN_SOURCE to the checkout when you run `qgen generate`")
			case bare:
				return initBare(cmd.OutOrStdout(), folderArg(args), project.Format(format))
			case format != "":
				return errors.New("--migrations is for --bare; add that, or set migrations in the new project's qgen.yaml")
			}
			result, err := scaffold.Init(cmd.Context(), folderArg(args), options)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			for _, note := range result.Notes {
				fmt.Fprintln(out, plaintext.Line(note))
			}
			next := "qgen dev"
			if dir := shortPath(result.Dir); dir != "." {
				next += " " + shellWord(dir)
			}
			_, err = fmt.Fprintf(out, "Made a project in %s. To see it handle a message:\n\n  %s\n", plaintext.Line(result.Dir), plaintext.Line(next))
			return err
		},
	}
	cmd.Flags().StringVar(&options.Module, "module", "", "start a new module with this `PATH` (default the module around DIR, or else DIR's name)")
	cmd.Flags().StringVar(&options.Checkout, "source", "", "take qgen's own module from this `CHECKOUT` (default where this binary came from)")
	cmd.Flags().BoolVar(&bare, "bare", false, "in an existing module, write only qgen.yaml and a first declaration")
	cmd.Flags().StringVar(&format, "migrations", "", "with --bare, write migrations for this `TOOL`: qgen, goose or golang-migrate (default the module's)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("migrations", cobra.FixedCompletions([]string{"qgen", "goose", "golang-migrate"}, cobra.ShellCompDirectiveNoFileComp)))
	cobra.CheckErr(cmd.MarkFlagDirname("source"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("module", cobra.NoFileCompletions))
	return cmd
}

// shortPath is dir relative to the current folder, if it lies inside that.
func shortPath(dir string) string {
	if workDir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(workDir, dir); err == nil && filepath.IsLocal(rel) && !strings.HasPrefix(rel, "-") {
			return rel
		}
	}
	return dir
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes s for a command that the user will paste.
func shellWord(s string) string {
	switch {
	case plainWord.MatchString(s):
		return s
	case filepath.Separator == '\\':
		return `"` + s + `"`
	default:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
}
