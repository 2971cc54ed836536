package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/text/display"
)

type enqueueFlags struct {
	dialect         load.Dialect
	options         load.Options
	data, delay, at string
	yes             bool
}

func enqueueCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enqueue QUEUE [FILE|-]",
		Short: "Add messages from JSON, JSON Lines or CSV",
		Long: `Add all of the messages in FILE or standard input, or none of them. It holds
a JSON object, an array of them, JSON Lines, or CSV with a header. Keys and
headers name the queue's columns. A value that is missing, null or an empty
cell takes its column's default, or else NULL. One that could be read in two
ways is refused, with the flag that settles it.`,
		Example: `  qgen enqueue send_email --data '{"recipient": "ann@example.com"}'
  qgen enqueue send_email list.csv --dry-run
  qgen enqueue pay payments.csv --decimal comma --date-order dmy
  qgen enqueue send_email export.csv --skip-lines 2 --ignore owner --group 7
  gunzip -c events.jsonl.gz | qgen enqueue index --delay 1h --yes --json`,
		Args: takes(2, aQueue),
	}
	var f enqueueFlags
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "", "take the message from this `JSON`, in place of a file")
	flags.StringVar(&f.delay, "delay", "", "make the messages due after a `DURATION`, such as 90s or 2d")
	flags.StringVar(&f.at, "at", "", "make the messages due at a `TIME`, such as 2030-12-31T18:30:00Z")
	flags.IntVar(&f.options.Priority, "priority", 1, "the `LEVEL`, in a queue with priorities; 1 is taken first")
	flags.Int64Var(&f.options.Group, "group", 0, "make the messages members of the open group with this `ID`")
	flags.BoolVar(&f.options.DryRun, "dry-run", false, "check every message, in the database too, and enqueue none")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before enqueuing more than one message")
	flags.StringVar(&f.dialect.Format, "format", "", "the `FORMAT`: json, jsonl, csv or tsv (default by the extension or the content)")
	flags.StringVar(&f.dialect.Encoding, "encoding", "", "the `NAME` of the encoding, such as windows-1252 (default UTF-8, or by the byte-order mark)")
	flags.StringVar(&f.dialect.Decimal, "decimal", "", "the decimal `MARK`: point for 1,234.5 or comma for 1.234,5")
	flags.StringVar(&f.dialect.DateOrder, "date-order", "", "the `ORDER` in dates such as 01/02/2030: dmy or mdy")
	flags.StringVar(&f.dialect.TimeZone, "time-zone", "", "the `ZONE` of times with no offset, such as Europe/Berlin")
	flags.StringVar(&f.dialect.Null, "null", "", "read a CSV cell with this `TEXT` as empty")
	flags.StringArrayVar(&f.dialect.Ignore, "ignore", nil, "leave out the file's column with this `NAME`; repeatable, or a list with commas")
	flags.IntVar(&f.dialect.SkipLines, "skip-lines", 0, "skip the first `N` lines, such as a title above the header")
	cmd = operate(cmd, f.run)
	completeQueue := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return completeQueue(cmd, args, word)
	}
	return cmd
}

func (f *enqueueFlags) run(ctx context.Context, o *operation) error {
	if err := f.settle(o); err != nil {
		return err
	}
	if err := f.options.JoinGroup(ctx, o.pool, o.queue); err != nil { // before a long file is read
		return err
	}
	name, data, err := f.open(o)
	if err != nil {
		return err
	}
	defer data.Close()
	progress := enqueueProgress{out: o.cmd.ErrOrStderr(), told: time.Now()}
	batch, err := load.Read(ctx, o.queue, load.Input{Name: name, Data: data, Dialect: f.dialect, Progress: progress.checked})
	if err != nil {
		return err
	}
	defer batch.Close()
	if batch.Count() > 1 && !f.yes && !f.options.DryRun {
		if err := confirmEnqueue(ctx, o, batch.Count(), name == standardInput); err != nil {
			return err
		}
	}
	progress.total, progress.told, f.options.Progress = batch.Count(), time.Now(), progress.sent
	result, err := batch.Enqueue(ctx, o.pool, f.options)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted, so nothing was enqueued")
	} else if err != nil {
		return err
	}
	return answerEnqueue(o, result, f.options.DryRun)
}

// settle completes the options, and refuses bad ones before a long file is read.
func (f *enqueueFlags) settle(o *operation) (err error) {
	if o.cmd.Flags().Changed("delay") {
		if f.options.Delay, err = load.ParseDelay(f.delay); err != nil {
			return fmt.Errorf("--delay cannot be %q: %w", f.delay, err)
		}
	}
	if o.cmd.Flags().Changed("at") {
		if f.options.At, err = f.dialect.Time(f.at); err != nil {
			return fmt.Errorf("--at cannot be %q: %w", f.at, err)
		}
	}
	if o.cmd.Flags().Changed("group") && f.options.Group < 1 {
		return fmt.Errorf("--group cannot be %d; give the id that opening the group returned", f.options.Group)
	}
	return f.options.Check(o.queue)
}

const standardInput = "standard input"

func (f *enqueueFlags) open(o *operation) (name string, data io.ReadCloser, err error) {
	stdin := o.cmd.InOrStdin()
	file, isFile := stdin.(*os.File)
	switch inline := o.cmd.Flags().Changed("data"); {
	case inline && len(o.args) > 0:
		return "", nil, errors.New("give a file or --data, and not both")
	case inline:
		if f.dialect.Format == "" {
			f.dialect.Format = "json"
		}
		return "--data", io.NopCloser(strings.NewReader(f.data)), nil
	case len(o.args) > 0 && o.args[0] != "-":
		data, err = os.Open(o.args[0])
		if err != nil && strings.ContainsRune(o.args[0], '{') {
			err = errors.New("there is no such file; to give the message itself, put --data before it")
		}
		return o.args[0], data, err
	case len(o.args) == 0 && isFile && display.IsTerminal(file):
		return "", nil, errors.New("there is nothing to enqueue; name a file, pipe one in, or give a message with --data")
	}
	return standardInput, io.NopCloser(stdin), nil
}
