package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func grantsCommand() *cobra.Command {
	roles := []struct {
		flag, title, does string
		grants            func(*model.Schema, string) string
		name              string
	}{
		{flag: "producer", title: "Producer", does: "enqueues", grants: layout.ProducerGrants},
		{flag: "worker", title: "Worker", does: "handles messages", grants: layout.WorkerGrants},
		{flag: "operator", title: "Operator", does: "reads, enqueues, retries, cancels, purges, pauses and sets rates", grants: layout.OperatorGrants},
		{flag: "viewer", title: "Viewer", does: "reads messages and figures, and changes nothing", grants: layout.ViewerGrants},
	}
	cmd := &cobra.Command{
		Use:   "grants [DIR]",
		Short: "Print the least privileges for each kind of role",
		Long: `Print the GRANT statements that let a role enqueue, handle messages, mend queues
or only look at them. Run them as the role that migrates, and again after adding
a queue. Give the same role to --producer and --worker if handlers enqueue.`,
		Example: `  qgen grants --producer web --worker jobs | psql "$DATABASE_URL"
  qgen grants --operator on_call --viewer support | psql "$DATABASE_URL"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			given := false
			for _, role := range roles {
				if len(role.name) > 63 || role.name != plaintext.Line(role.name) {
					return fmt.Errorf("%q is not a role's name; expected at most 63 bytes of printable characters", role.name)
				}
				given = given || role.name != ""
			}
			if !given {
				return usageError(cmd, errors.New("no role given; pass --producer ROLE, --worker ROLE, --operator ROLE or --viewer ROLE"))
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
			for _, role := range roles {
				if role.name != "" {
					parts = append(parts, "-- "+role.title+"\n"+role.grants(schema, role.name))
				}
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(parts, "\n"))
			return err
		},
	}
	for i, role := range roles {
		cmd.Flags().StringVar(&roles[i].name, role.flag, "", "the `ROLE` that "+role.does)
	}
	return cmd
}
