package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/text/prose"
)

type groupJSON struct {
	queueNameJSON
	Group     int64 `json:"group"`
	Left      int64 `json:"left"`
	Done      int64 `json:"done"`
	Failed    int64 `json:"failed"`
	Sealed    bool  `json:"sealed"`
	Completed bool  `json:"completed"`
}

func groupCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:   "group QUEUE ID",
		Short: "Show how many of a group's members are left, done and failed",
		Long: `Show how many of a group's members are left, done and failed. Those that are dead,
unknown or cancelled have failed, and those that were purged count as done.
A group is known until at least seven days after it completes.`,
		Example: "  qgen group send_email 12",
		Args:    takes(2, aQueue, "the id of a group, which `qgen show` gives for each member"),
	}, func(ctx context.Context, o *operation) error {
		id, err := strconv.ParseInt(o.args[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a group's id; expected a whole number, as OpenGroup returns", o.args[0])
		}
		if !o.queue.Has("groups") {
			return fmt.Errorf("%s has no groups; to use them, declare it with groups = true", o.word(o.queue))
		}
		p, err := admin.GroupProgress(ctx, txn.Pgx{Beginner: o.pool}, o.queue.Namespace, o.queue.Name, id)
		if err != nil {
			return err
		}
		stage := "is open"
		if p.Completed {
			stage = "has completed"
		} else if p.Sealed {
			stage = "is sealed"
		}
		return o.answer(groupJSON{nameJSON(o.queue), id, p.Left, p.Done, p.Failed, p.Sealed, p.Completed},
			fmt.Sprintf("Group %d of %s %s, with %s: %s left, %s done and %s failed.\n", id, o.word(o.queue), stage,
				prose.Many(p.Left+p.Done+p.Failed, "member"), prose.Number(p.Left), prose.Number(p.Done), prose.Number(p.Failed)))
	})
}
