package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// roleKind is a kind of role, and the name that its flag gives.
type roleKind struct {
	flag, title, does string
	grants            func(*model.Schema, string) string
	name              string
}

func grantsCommand() *cobra.Command {
	producer := &roleKind{flag: "producer", title: "Producer", does: "enqueues", grants: layout.ProducerGrants}
	viewer := &roleKind{flag: "viewer", title: "Viewer", does: "reads messages and figures, but no secret column, and changes nothing", grants: layout.ViewerGrants}
	roles := []*roleKind{
		producer,
		{flag: "worker", title: "Worker", does: "handles messages", grants: layout.WorkerGrants},
		{flag: "operator", title: "Operator", does: "reads, enqueues, retries, cancels, purges, erases, pauses and sets limits", grants: layout.OperatorGrants},
		viewer,
	}
	var only []string
	cmd := &cobra.Command{
		Use:   "grants [DIR]",
		Short: "Print the least privileges for each kind of role",
		Long: `Print the GRANT statements that let a role enqueue, handle messages, mend queues
or only look at them. Run them as the role that migrates, and again after adding
a queue. Give the same role to --producer and --worker if handlers enqueue.

A viewer's statements take back its right to read secret columns. If that role is
of another kind too, name both kinds in one command.`,
		Example: `  qgen grants --producer web --worker jobs | psql "$DATABASE_URL"
  qgen grants --producer signup --queue send_email,greet | psql "$DATABASE_URL"
  qgen grants --operator on_call --viewer support | psql "$DATABASE_URL"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			given := slices.DeleteFunc(slices.Clone(roles), func(role *roleKind) bool { return role.name == "" })
			for _, role := range given {
				if len(role.name) > 63 || role.name != plaintext.Line(role.name) {
					return fmt.Errorf("%q is not a role's name; expected at most 63 bytes of printable characters", role.name)
				}
			}
			switch {
			case len(only) > 0 && (len(given) != 1 || given[0] != producer):
				return usageError(cmd, errors.New("--queue narrows only a producer's privileges; pass it with --producer ROLE, and other roles in a command of their own"))
			case len(given) == 0:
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
			if len(only) > 0 {
				queues, err := declaredQueues(schema, only)
				if err != nil {
					return err
				}
				producer.grants = func(s *model.Schema, role string) string { return layout.ProducerGrantsFor(s, role, queues) }
			}
			// What is taken from a viewer must not undo what the same role gets as another kind.
			if others := given[:len(given)-1]; slices.ContainsFunc(others, func(role *roleKind) bool { return role.name == viewer.name }) {
				given = append([]*roleKind{viewer}, others...)
			}
			var parts []string
			for _, role := range given {
				parts = append(parts, "-- "+role.title+"\n"+role.grants(schema, role.name))
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(parts, "\n"))
			return err
		},
	}
	for _, role := range roles {
		cmd.Flags().StringVar(&role.name, role.flag, "", "the `ROLE` that "+role.does)
	}
	cmd.Flags().StringArrayVar(&only, "queue", nil, "let the producer use only this `QUEUE`, or several with commas between; repeatable")
	return cmd
}

// declaredQueues finds the queues in some lists with commas.
func declaredQueues(s *model.Schema, lists []string) (queues []*model.Queue, err error) {
	var known []string
	for _, q := range s.Queues {
		known = append(known, q.Name)
	}
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		name = strings.TrimPrefix(strings.TrimSpace(name), s.Namespace+".")
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("--queue: the project declares no queue %q%s", name, diag.Expected(name, known))
		}
		queues = append(queues, s.Queues[i])
	}
	return queues, nil
}
