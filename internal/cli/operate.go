package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// operation is one run of a command that works on a database's queues.
type operation struct {
	cmd    *cobra.Command
	pool   *pgxpool.Pool
	json   bool
	now    time.Time      // by the database's clock
	queues []*admin.Queue // all of them
	queue  *admin.Queue   // named by the first argument, if there is one
	args   []string       // those after the queue
}

// operate gives a command --database-url and --json, and has it run with its queue looked up.
func operate(cmd *cobra.Command, run func(context.Context, *operation) error) *cobra.Command {
	open := databaseFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON, for scripts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pool, err := open()
		if err != nil {
			return err
		}
		defer pool.Close()
		o := &operation{cmd: cmd, pool: pool, json: *asJSON}
		if err = o.lookUp(cmd.Context(), args); err == nil {
			err = run(cmd.Context(), o)
		}
		if o.queue != nil && o.queue.Has("secret") {
			err = sqlstate.Conceal(err)
		}
		return withRemedy(err)
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return queueNames(cmd.Context(), open), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return cmd
}

func (o *operation) lookUp(ctx context.Context, args []string) error {
	clock, err := gen.New(o.pool).Clock(ctx)
	if err != nil {
		return err
	}
	o.now = clock.Time
	if o.queues, err = admin.Queues(ctx, txn.Pgx{Beginner: o.pool}); err != nil || len(args) == 0 {
		return err
	}
	o.args = args[1:]
	o.queue, err = pickQueue(o.queues, args[0])
	return err
}

// queueNames is for completion, which has nowhere to show an error.
func queueNames(ctx context.Context, open func() (*pgxpool.Pool, error)) (names []string) {
	pool, err := open()
	if err != nil {
		return nil
	}
	defer pool.Close()
	queues, _ := admin.Queues(ctx, txn.Pgx{Beginner: pool})
	for _, q := range queues {
		names = append(names, plaintext.Line(shortName(queues, q)))
	}
	return names
}

// withRemedy adds the fix to the errors of the server's that have a usual one.
func withRemedy(err error) error {
	switch sqlstate.Code(err) {
	case sqlstate.InsufficientPrivilege:
		return fmt.Errorf("%w; `qgen grants --viewer ROLE` prints what a role needs to look, and `--operator ROLE` to make changes", err)
	case sqlstate.UntranslatableCharacter:
		return fmt.Errorf("%w; %s", err, txn.EncodingRemedy)
	case sqlstate.ReadOnly:
		return fmt.Errorf("%w; connect to the primary, with a role that may write", err)
	case sqlstate.UndefinedTable, sqlstate.UndefinedColumn:
		return fmt.Errorf("%w; the tables are not as this qgen expects, so run `qgen generate` and `qgen migrate` in your project", err)
	}
	return err
}

// word is a queue's name as it would be typed in a command.
func (o *operation) word(q *admin.Queue) string {
	return plaintext.Line(shellWord(shortName(o.queues, q)))
}

// answer prints value for a script, or else text, which must be safe for a terminal.
func (o *operation) answer(value any, text string) error {
	if o.json {
		return display.JSON(o.cmd.OutOrStdout(), value)
	}
	_, err := fmt.Fprint(o.cmd.OutOrStdout(), text)
	return err
}

// takes checks the number of arguments, and names those that are missing. A negative most is no limit.
func takes(most int, needed ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(needed) {
			return fmt.Errorf("%s needs %s", cmd.Name(), needed[len(args)])
		}
		if most >= 0 && len(args) > most {
			return fmt.Errorf("unexpected argument %q", args[most])
		}
		return nil
	}
}

const aQueue = "the name of a queue, which `qgen status` lists"

func messageID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a message's id; expected a whole number, as `qgen list` shows", text)
	}
	return id, nil
}
