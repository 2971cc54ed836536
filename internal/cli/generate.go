package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/cli/scaffold"
	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func generateCommand() *cobra.Command {
	var options generate.Options
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Write the migrations, statements and Go code for schema/",
		Long: `Generate checks the declarations in schema/, and writes the next migration, the
statements in queries/ and the Go package in gen/. It needs no database, and
writes nothing unless all of it succeeds.

A change that would break queued messages or running workers is refused, with
the safe way to make it and the flag that confirms it.`,
		Example: `  qgen generate
  qgen generate --check                        # in CI
  qgen generate --rename send_email.note=memo`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := project.Load(folderArg(args))
			var result generate.Result
			if err == nil {
				result, err = generate.Run(cmd.Context(), p, options)
			}
			if err != nil {
				if below, ok := scaffold.Below(folderArg(args)); ok {
					fmt.Fprintf(cmd.ErrOrStderr(), "note: to generate the project that is in a folder of its own, run `qgen generate %s`\n", plaintext.Line(shellWord(below)))
				}
				return err
			}
			out := cmd.OutOrStdout()
			if len(result.Changed) == 0 {
				fmt.Fprintln(out, "the generated files are up to date")
			} else if options.Check {
				return fmt.Errorf("these files are out of date; run `qgen generate`:\n  %s", strings.Join(result.Changed, "\n  "))
			}
			for _, line := range result.Lines() {
				fmt.Fprintln(out, plaintext.Line(line))
			}
			for _, note := range result.Notes {
				fmt.Fprintln(out, "note:", plaintext.Lines(note))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&options.Check, "check", false, "write nothing, and fail if a generated file is out of date")
	addConfirmFlags(cmd, &options.Confirm)
	return cmd
}
