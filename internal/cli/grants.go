package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/check"
	"github.com/qgen-go/qgen/internal/layout"
	"github.com/qgen-go/qgen/internal/plaintext"
	"github.com/qgen-go/qgen/internal/project"
)

func grantsCommand() *cobra.Command {
	var producer, worker string
	cmd := &cobra.Command{
		Use:   "grants [DIR]",
		Short: "Print the least privileges for a producer and a worker role",
		Long: `Print the GRANT statements that let one role enqueue and another handle
messages. Run them as the role that migrates, and again after adding a queue.
Give the same role to both flags if handlers enqueue.`,
		Example:           `  qgen grants --producer web --worker jobs | psql "$DATABASE_URL"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if producer == "" && worker == "" {
				return usageError(cmd, errors.New("no role given; pass --producer ROLE, --worker ROLE or both"))
			}
			for _, role := range []string{producer, worker} {
				if len(role) > 63 || role != plaintext.Line(role) {
					return fmt.Errorf("%q is not a role's name; expected at most 63 bytes of printable characters", role)
				}
			}
			p, err := project.Load(folderArg(args))
			if err != nil {
				return err
			}
			schema, err := check.Project(p)
			if err != nil {
				return err
			}
			var parts []string
			if producer != "" {
				parts = append(parts, "-- Producer\n"+layout.ProducerGrants(schema, producer))
			}
			if worker != "" {
				parts = append(parts, "-- Worker\n"+layout.WorkerGrants(schema, worker))
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(parts, "\n"))
			return err
		},
	}
	cmd.Flags().StringVar(&producer, "producer", "", "the `ROLE` that enqueues")
	cmd.Flags().StringVar(&worker, "worker", "", "the `ROLE` that handles messages")
	return cmd
}
