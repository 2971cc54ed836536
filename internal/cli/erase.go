package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// erasing is the flags of the command erase.
type erasing struct {
	where, except []string
	yes           bool
	timeout       time.Duration
}

func eraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase [QUEUE...] --where COLUMN=VALUE",
		Short: "Delete one person's messages from every queue",
		Long: `Delete the messages that have a value, in every state, from every queue that has
the column or from those that are named. Schedules and groups that keep such a
message are deleted too. No follow-up is made. Running handlers are cancelled,
and waited for.

It shows what it has found and asks first, unless --yes. The exit code is 0 only
if a last look finds nothing left.`,
		Example: `  qgen erase --where user_id=42
  qgen erase --where tenant=7 --where user_id=42 --except monthly_report --yes`,
	}
	var e erasing
	flags := cmd.Flags()
	flags.StringArrayVar(&e.where, "where", nil, "erase the messages with this `COLUMN=VALUE`; if repeated, those with all")
	flags.StringArrayVar(&e.except, "except", nil, "leave out this `QUEUE`, or several with commas between; repeatable")
	flags.BoolVarP(&e.yes, "yes", "y", false, "do not ask before erasing")
	flags.DurationVar(&e.timeout, "timeout", 10*time.Minute, "give up after this `DURATION`, if something is still left")
	return operate(cmd, e.run)
}

func (e *erasing) run(ctx context.Context, o *operation) error {
	erasure, err := e.prepare(ctx, o)
	if err != nil {
		return err
	}
	if !e.yes {
		found, err := erasure.Count(ctx)
		if err != nil {
			return err
		}
		// Whatever appears after a count of nothing has not been confirmed.
		if !slices.ContainsFunc(found, admin.Traces.Any) {
			return o.reportErasure(erasure, found, true)
		}
		if err := o.confirmErasure(ctx, found); err != nil {
			return err
		}
	}
	work, stop := context.WithTimeout(ctx, e.timeout)
	defer stop()
	told := time.Now()
	erased, err := erasure.Run(work, func(messages int) {
		if time.Since(told) >= progressEvery {
			told = time.Now()
			o.cmd.PrintErrf("waiting for %s, running or locked\n", prose.Many(int64(messages), "message"))
		}
	})
	if err := o.reportErasure(erasure, erased, err == nil); err != nil {
		return err
	}
	const again = "run the same command again, as a message that was stopped can hold up its key until then"
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("interrupted, and something may be left; " + again)
	case work.Err() != nil:
		return fmt.Errorf("something is left after %s: a handler or its lease goes on, a transaction keeps a message locked, or new ones keep coming; %s", e.timeout, again)
	}
	return fmt.Errorf("something may be left: %w", err)
}

func (e *erasing) prepare(ctx context.Context, o *operation) (*admin.Erasure, error) {
	if len(e.where) == 0 {
		return nil, usageError(o.cmd, errors.New("say whose messages to erase, as in --where user_id=42"))
	}
	if e.timeout <= 0 {
		return nil, usageError(o.cmd, errors.New("--timeout must be more than zero, as in 90s"))
	}
	var where []admin.Condition
	for _, text := range e.where {
		column, value, found := strings.Cut(text, "=")
		if !found || strings.ContainsAny(column, "!<>~") {
			return nil, usageError(o.cmd, errors.New("--where takes a column, = and a value, as in user_id=42; for other comparisons, use `qgen purge`"))
		}
		where = append(where, admin.Condition{Column: strings.Trim(strings.TrimSpace(column), `"`), Op: admin.Equal, Value: strings.TrimSpace(value)})
	}
	queues, err := e.chosen(o)
	if err != nil {
		return nil, err
	}
	erasure, err := admin.NewErasure(ctx, txn.Pgx{Beginner: o.pool}, queues, where)
	if err != nil {
		return nil, err
	}
	var reasons, words []string
	for _, u := range erasure.Unsearched {
		if u.Unclear {
			reasons, words = append(reasons, "\n  "+o.word(u.Queue)+" "+plaintext.Line(u.Reason)), append(words, o.word(u.Queue))
		}
	}
	if len(reasons) > 0 {
		return nil, fmt.Errorf("nothing was erased, as it is not clear which messages of some queues are meant:%s\n"+
			"Add --except %s to leave those out. `qgen erase QUEUE` and `qgen purge QUEUE` then take other filters for them", strings.Join(reasons, ""), strings.Join(words, ","))
	}
	return erasure, nil
}

// chosen returns the queues that are named, or else all, but for those of --except.
func (e *erasing) chosen(o *operation) ([]*admin.Queue, error) {
	if len(o.queues) == 0 {
		return nil, errNoQueues
	}
	pick := func(names []string) (queues []*admin.Queue, err error) {
		for _, name := range names {
			q, err := pickQueue(o.queues, strings.TrimSpace(name))
			if err != nil {
				return nil, err
			}
			queues = append(queues, q)
		}
		return queues, nil
	}
	named, err := pick(o.args)
	if err != nil {
		return nil, err
	}
	var excepted []*admin.Queue
	if len(e.except) > 0 {
		if excepted, err = pick(strings.Split(strings.Join(e.except, ","), ",")); err != nil {
			return nil, fmt.Errorf("--except: %w", err)
		}
	}
	return slices.DeleteFunc(slices.Clone(o.queues), func(q *admin.Queue) bool {
		return o.queue != nil && q != o.queue && !slices.Contains(named, q) || slices.Contains(excepted, q)
	}), nil
}

func (o *operation) confirmErasure(ctx context.Context, found []admin.Traces) error {
	o.cmd.PrintErr(o.tracesTable(found))
	in, isFile := o.cmd.InOrStdin().(*os.File)
	if !isFile || !display.IsTerminal(in) {
		return errors.New("this would delete those for good, and there is no terminal to ask on; pass --yes to go ahead")
	}
	if !agrees(ctx, o.cmd, in, "Delete these for good, and any more that appear meanwhile") {
		return errors.New("not confirmed, so nothing was changed")
	}
	return nil
}

func (o *operation) tracesTable(traces []admin.Traces) string {
	if !slices.ContainsFunc(traces, admin.Traces.Any) {
		return ""
	}
	table := display.Table{Right: []int{1, 2, 3}}
	table.Row("QUEUE", "MESSAGES", "SCHEDULES", "GROUPS")
	for _, t := range traces {
		if t.Any() {
			table.Row(shortName(o.queues, t.Queue), prose.Number(t.Messages), prose.Number(t.Schedules), prose.Number(t.Groups))
		}
	}
	return table.String()
}

func (o *operation) reportErasure(erasure *admin.Erasure, erased []admin.Traces, complete bool) error {
	out := erasureJSON{Queues: []erasedJSON{}, Unsearched: []unsearchedJSON{}, Complete: complete}
	for _, t := range erased {
		out.Queues = append(out.Queues, erasedJSON{nameJSON(t.Queue), t.Messages, t.Schedules, t.Groups})
	}
	var notes string
	for _, u := range erasure.Unsearched {
		out.Unsearched = append(out.Unsearched, unsearchedJSON{nameJSON(u.Queue), u.Reason})
		notes += fmt.Sprintf("%s %s.\n", o.word(u.Queue), plaintext.Line(u.Reason))
	}
	searched := prose.Many(int64(len(erased)), "queue")
	switch {
	case !complete:
	case slices.ContainsFunc(erased, admin.Traces.Any):
		notes += "Nothing is left in " + searched + ".\n"
	default:
		notes += "Nothing matches in " + searched + ".\n"
	}
	return o.answer(out, paragraphs(titled("Erased", o.tracesTable(erased)), notes))
}
