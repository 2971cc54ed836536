package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

const waitingID = "the id of a waiting message, which `qgen list` shows"

// waitingJSON is what both commands print for a script. It has none of the message's values.
type waitingJSON struct {
	queueNameJSON
	ID      int64   `json:"id"`
	Changed bool    `json:"changed"`
	Refusal *string `json:"refusal"` // started, ended, missing or other; null if it changed
	Reason  *string `json:"reason"`
}

type rescheduleJSON struct {
	waitingJSON
	DueAt *time.Time `json:"due_at"` // null unless it changed
}

type updateJSON struct {
	waitingJSON
	Columns []string `json:"columns"` // those that were written
}

// toWaitingJSON describes a change or its refusal. It reports false for any other error.
func toWaitingJSON(q *admin.Queue, id int64, err error) (waitingJSON, bool) {
	out := waitingJSON{queueNameJSON: nameJSON(q), ID: id, Changed: err == nil}
	switch {
	case !errors.Is(err, admin.ErrRefused):
		return out, err == nil
	case errors.Is(err, admin.ErrNoMessage):
		out.Refusal = new("missing")
	case errors.Is(err, admin.ErrStarted):
		out.Refusal = new("started")
	case errors.Is(err, admin.ErrEnded):
		out.Refusal = new("ended")
	default:
		out.Refusal = new("other")
	}
	out.Reason = new(err.Error())
	return out, true
}

// answerWaiting prints the answer, and exits with 1 after a refusal.
func answerWaiting[T rescheduleJSON | updateJSON](o *operation, out T, text string, refusal error) error {
	if refusal != nil {
		text = ""
	}
	if err := o.answer(out, text); err != nil || refusal == nil {
		return err
	}
	o.cmd.PrintErrln("qgen:", plaintext.Line(refusal.Error()))
	return exitCode(1)
}

type rescheduleFlags struct {
	dialect   load.Dialect
	delay, at string
	priority  int
}

func rescheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reschedule QUEUE ID",
		Short: "Change when a waiting message is due, or its priority",
		Long: `Change when a message that is ready, delayed or blocked is due, or its priority.
It keeps its attempts and its errors. One that has started or ended is left as
it is, and the exit code is then 1.`,
		Example: "  qgen reschedule send_email 42 --delay 2h\n  qgen reschedule send_email 42 --at '2030-12-31 18:30' --time-zone Europe/Berlin",
		Args:    takes(2, aQueue, waitingID),
	}
	var f rescheduleFlags
	flags := cmd.Flags()
	flags.StringVar(&f.delay, "delay", "", "make it due after a `DURATION` from now, such as 0s, 90s or 2d")
	flags.StringVar(&f.at, "at", "", "make it due at a `TIME`, such as 2030-12-31T18:30:00Z")
	flags.IntVar(&f.priority, "priority", 0, "move it to a `LEVEL`, in a queue with priorities; 1 is taken first")
	flags.StringVar(&f.dialect.DateOrder, "date-order", "", "the `ORDER` in a date such as 01/02/2030: dmy or mdy")
	flags.StringVar(&f.dialect.TimeZone, "time-zone", "", "the `ZONE` of a time with no offset, such as Europe/Berlin")
	return operate(cmd, f.run)
}

func (f *rescheduleFlags) run(ctx context.Context, o *operation) error {
	id, err := messageID(o.args[0])
	if err != nil {
		return err
	}
	timing, err := f.timing(o.cmd)
	if err != nil {
		return err
	}
	due, err := admin.Waiting{Queue: o.queue}.Reschedule(ctx, id, timing)
	result, answered := toWaitingJSON(o.queue, id, err)
	if !answered {
		return err
	}
	out := rescheduleJSON{waitingJSON: result}
	if result.Changed {
		out.DueAt = inUTC(&due)
	}
	return answerWaiting(o, out, fmt.Sprintf("Rescheduled message %d in %s; it is due at %s.\n", id, o.word(o.queue), due.UTC().Format(time.RFC3339)), err)
}

func (f *rescheduleFlags) timing(cmd *cobra.Command) (timing admin.Timing, err error) {
	given := cmd.Flags().Changed
	if !given("delay") && !given("at") && !given("priority") {
		return timing, usageError(cmd, errors.New("say what to change, with --delay, --at or --priority"))
	}
	if given("delay") {
		timing.Delay = new(time.Duration)
		if *timing.Delay, err = load.ParseDelay(f.delay); err != nil {
			return timing, fmt.Errorf("--delay cannot be %q: %w", f.delay, err)
		}
	}
	if given("at") {
		if timing.At, err = f.dialect.Time(f.at); err != nil {
			return timing, fmt.Errorf("--at cannot be %q: %w", f.at, err)
		}
	}
	if given("priority") {
		timing.Priority = &f.priority
	}
	return timing, nil
}

func updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update QUEUE ID [FILE|-]",
		Short: "Change the values of a waiting message",
		Long: `Change the columns that a JSON object names, in a message that is ready, delayed
or blocked. Its other columns, its due time and its attempts stay as they are.
Values are read as qgen enqueue reads them, and null takes a column's default,
or else NULL. A message that has started or ended is left as it is, and the
exit code is then 1.`,
		Example: `  qgen update send_email 42 --data '{"recipient": "ann@example.com"}'
  qgen update charge 7 - < card.json`,
		Args: takes(3, aQueue, waitingID),
	}
	var f enqueueFlags
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "", "take the values from this `JSON`, in place of a file")
	flags.StringVar(&f.dialect.Decimal, "decimal", "", "the decimal `MARK`: point for 1,234.5 or comma for 1.234,5")
	flags.StringVar(&f.dialect.DateOrder, "date-order", "", "the `ORDER` in dates such as 01/02/2030: dmy or mdy")
	flags.StringVar(&f.dialect.TimeZone, "time-zone", "", "the `ZONE` of times with no offset, such as Europe/Berlin")
	return operate(cmd, func(ctx context.Context, o *operation) error { return update(ctx, o, &f) })
}

func update(ctx context.Context, o *operation, f *enqueueFlags) error {
	id, err := messageID(o.args[0])
	if err != nil {
		return err
	}
	if o.args = o.args[1:]; len(o.args) == 0 && !o.cmd.Flags().Changed("data") {
		return usageError(o.cmd, errors.New("give the new values with --data, in a file, or on standard input with -"))
	}
	name, data, err := f.open(o)
	if err != nil {
		return err
	}
	defer data.Close()
	values, err := load.ReadValues(ctx, o.queue, load.Input{Name: name, Data: data, Dialect: f.dialect})
	if err != nil {
		return err
	}
	err = admin.Waiting{Queue: o.queue}.Update(ctx, id, values)
	result, answered := toWaitingJSON(o.queue, id, err)
	if !answered {
		return err
	}
	out := updateJSON{result, []string{}}
	if result.Changed {
		out.Columns = slices.Sorted(maps.Keys(values))
	}
	return answerWaiting(o, out, fmt.Sprintf("Updated %s of message %d in %s.\n", plaintext.Line(strings.Join(out.Columns, ", ")), id, o.word(o.queue)), err)
}
