package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// interruptGrace is how long an interrupt waits for the transaction in flight, so that the tally is exact.
const interruptGrace = 500 * time.Millisecond

// mending is a command that does an action to messages.
type mending struct {
	action            admin.Action
	name, short, long string
	example           string
	// ask and did each take the messages, as in "3 messages".
	ask, did string
}

var (
	retrying = mending{
		action: admin.Retry, name: "retry", ask: "Retry %s", did: "Retried %s",
		short: "Make dead or delayed messages ready",
		long: `Make messages ready. A finished one gets all of its attempts again, and keeps
its id and its errors. A delayed one only stops waiting. Filters take dead
messages unless --state names others.`,
		example: "  qgen retry send_email 42 43\n  qgen retry send_email --state dead --error 'connection refused'",
	}
	cancelling = mending{
		action: admin.Cancel, name: "cancel", ask: "Cancel %s", did: "Cancelled %s",
		short: "Cancel messages, running ones too",
		long: `Cancel messages, which stay in the queue as cancelled. A running one has its
handler's context cancelled, and may still succeed. Filters take the unfinished
messages unless --state names others.`,
		example: "  qgen cancel send_email 42\n  qgen cancel send_email --where campaign=7",
	}
	markingDone = mending{
		action: admin.MarkDone, name: "mark-done", ask: "Mark %s as done", did: "Marked %s as done",
		short: "Record that unknown messages did have their effect",
		long: `Record that unknown messages did have their effect, without running them. For
one that did not, use retry or cancel.`,
		example: "  qgen mark-done charge 42\n  qgen mark-done charge --state unknown --before 2026-03-01",
	}
	purging = mending{
		action: admin.Purge, name: "purge", ask: "Delete %s for good", did: "Deleted %s",
		short: "Delete messages",
		long: `Delete messages for good, with no on_finish message. Filters must include --state.
Running ones are left; if --state names those, or all others, the exit code is then 1.`,
		example: "  qgen purge send_email 42\n  qgen purge send_email --state dead,cancelled --older-than 30d --yes",
	}
)

func (m mending) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:     m.name + " QUEUE [ID...]",
		Short:   m.short,
		Long:    m.long + "\n\nGive ids or filters. Filters show how many match and ask first, unless --yes.\nWith ids, --state leaves alone a message that is no longer in that state.\n" + filterHelp,
		Example: m.example,
		Args:    takes(-1, aQueue),
	}
	flags := addFilterFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask before changing the messages that filters match")
	return operate(cmd, func(ctx context.Context, o *operation) error {
		if len(o.args) == 0 && !o.filtered() {
			return usageError(cmd, fmt.Errorf("say which messages to %s: give their ids, or filters such as --state %s", m.action, m.usualState()))
		}
		filter, err := flags.parse(o)
		if err != nil {
			return err
		}
		switch {
		case len(o.args) == 0:
			return m.byFilter(ctx, o, filter, *yes)
		case !o.filtered():
			return m.byID(ctx, o, "")
		case o.filteredBeyondState() || len(filter.States) != 1:
			return usageError(cmd, errors.New("give ids or filters, not both; ids can have only --state, with the one state that they must still be in"))
		case !slices.Contains(m.action.Allowed(), filter.States[0]):
			return fmt.Errorf("--state: %s is for a message that is %s", m.name, plaintext.Either(m.action.Allowed()))
		}
		return m.byID(ctx, o, filter.States[0])
	})
}

func (m mending) usualState() string {
	return map[admin.Action]string{admin.Retry: "dead", admin.Cancel: "queued", admin.MarkDone: "unknown", admin.Purge: "cancelled"}[m.action]
}

// byID goes on past a message that is refused. If a state is given, so is one that is no longer in it.
func (m mending) byID(ctx context.Context, o *operation, seen admin.State) error {
	var ids []int64
	for _, arg := range o.args {
		id, err := messageID(arg)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	work, stop := withGrace(ctx)
	defer stop()
	var total admin.Tally
	var refused []admin.Note
	for _, id := range slices.Compact(ids) {
		if ctx.Err() != nil {
			return m.conclude(ctx, o, m.action.Allowed(), total, refused, ctx.Err())
		}
		tally, err := o.queue.DoAsSeen(work, m.action, id, seen, time.Time{})
		total.Changed, total.Stopping = total.Changed+tally.Changed, total.Stopping+tally.Stopping
		total.Unfollowed = admin.Notes{Count: total.Unfollowed.Count + tally.Unfollowed.Count, First: append(total.Unfollowed.First, tally.Unfollowed.First...)}
		if errors.Is(err, admin.ErrRefused) || errors.Is(err, admin.ErrNoMessage) {
			refused = append(refused, admin.Note{ID: id, Reason: err.Error()})
		} else if err != nil {
			return m.conclude(ctx, o, m.action.Allowed(), total, refused, err)
		}
	}
	return m.conclude(ctx, o, m.action.Allowed(), total, refused, nil)
}

// withGrace returns a context that ends a little after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, cancel) })
	return work, func() { forget(); cancel() }
}

// conclude says what was done, even if err cut the work short. Refused are ids that were given.
func (m mending) conclude(ctx context.Context, o *operation, states []admin.State, tally admin.Tally, refused []admin.Note, err error) error {
	refused = slices.Concat(refused, tally.Refused.First, tally.Left.First)
	var text string
	if tally.Changed+tally.Duplicates+tally.Moved > 0 || ctx.Err() != nil {
		text = m.summary(o, tally)
	} else if err == nil && len(refused) == 0 {
		text = fmt.Sprintf("No %s message matches, so nothing was changed. --state names other states, and `qgen status %s` counts those in each.\n",
			plaintext.Either(states), o.word(o.queue))
	}
	out := changeJSON{
		nameJSON(o.queue), tally.Changed, tally.Stopping, tally.Duplicates, tally.Moved,
		toRefusalsJSON(refused), toRefusalsJSON(tally.Unfollowed.First), err == nil && tally.Refused.Count+tally.Left.Count == 0,
	}
	if err := o.answer(out, text); err != nil {
		return err
	}
	notes := slices.Concat(refused, tally.Unfollowed.First)
	for _, n := range notes {
		o.cmd.PrintErrln("qgen:", plaintext.Line(n.Reason))
	}
	for _, some := range []admin.Notes{tally.Refused, tally.Left, tally.Unfollowed} {
		if more := some.Count - int64(len(some.First)); more > 0 {
			o.cmd.PrintErrf("qgen: likewise %s after message %d\n", prose.Many(more, "more message"), some.First[len(some.First)-1].ID)
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("interrupted after %s; that stays done, and the same command does the rest", prose.Many(tally.Changed, "message"))
	case err != nil && tally.Changed > 0:
		return fmt.Errorf("stopped after %s, and that stays done: %w", prose.Many(tally.Changed, "message"), err)
	case err == nil && len(notes) > 0:
		return exitCode(1)
	}
	return err
}

func (m mending) summary(o *operation, tally admin.Tally) (text string) {
	word := o.word(o.queue)
	if ended := tally.Changed - tally.Stopping; ended > 0 || tally.Stopping == 0 {
		text = fmt.Sprintf(m.did+" in %s.\n", prose.Many(ended, "message"), word)
	}
	if tally.Stopping > 0 {
		text += fmt.Sprintf("Asked %s in %s to stop; a handler may still succeed.\n", prose.Many(tally.Stopping, "running message"), word)
	}
	if tally.Duplicates > 0 {
		text += fmt.Sprintf("Left %s whose (%s) another has that is queued or unknown.\n", prose.Many(tally.Duplicates, "message"), plaintext.Line(o.queue.Options["unique"]))
	}
	if tally.Moved > 0 {
		text += fmt.Sprintf("Left %s that had run or changed since the count.\n", prose.Many(tally.Moved, "message"))
	}
	if m.action == admin.Retry && tally.Changed > 0 && o.queue.PausedAt != nil {
		text += fmt.Sprintf("The queue is paused, so nothing starts until `qgen resume %s`.\n", word)
	}
	return text
}
