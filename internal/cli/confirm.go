package cli

import (
	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/plan"
)

// addConfirmFlags adds the flags that confirm a change to a live queue.
func addConfirmFlags(cmd *cobra.Command, c *plan.Confirmations) {
	flags := cmd.Flags()
	flags.StringArrayVar(&c.Renames, "rename", nil,
		"keep the data of a renamed queue or type (`OLD=NEW`), column (QUEUE.OLD=NEW) or label (ENUM.OLD=NEW); repeatable")
	flags.StringArrayVar(&c.Breaking, "allow-breaking", nil,
		"confirm a change to `NAME` that breaks queued messages or running code, as its refusal names it; repeatable")
	flags.BoolVar(&c.Redo, "redo", false, "after a merge, replace the migrations that schema.json does not list")
	flags.BoolVar(&c.Reformat, "reformat", false, "convert the migrations to the format that qgen.yaml now names")
	for _, name := range []string{"rename", "allow-breaking"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions) // fails only for an unknown flag
	}
}
