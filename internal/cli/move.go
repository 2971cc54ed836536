package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/river/bridge/mover"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "river",
		Short: "Move River's waiting jobs into their queues",
		Long: `Move the available, scheduled and retryable jobs of river_job into the queues
that are named after their kinds. Each moves in one transaction, so River can go
on running, and this can be stopped at any time. A job that does not fit stays in
River and is reported, and the exit code is then 1.`,
		Example: `  qgen move river --dry-run
  qgen move river --follow
  qgen move river --schema river --kind email --kind old.charge=charge`,
		Args: takes(0),
	}
	var options mover.Options
	var kinds []string
	flags := cmd.Flags()
	flags.StringVar(&options.Schema, "schema", "", "the `SCHEMA` of River's tables (default by the search path)")
	flags.StringArrayVar(&kinds, "kind", nil, "move only this `KIND`, or with KIND=QUEUE into that queue; repeatable")
	flags.BoolVar(&options.Follow, "follow", false, "go on moving new jobs until interrupted")
	flags.BoolVar(&options.DryRun, "dry-run", false, "check every job, in the database too, and move none")
	flags.BoolVar(&options.Discarded, "discarded", false, "also move discarded jobs, which become dead messages")
	flags.BoolVar(&options.DropMetadata, "drop-metadata", false, "also move jobs with tags or metadata that their queue has no column for")
	return from("move", "Move waiting jobs from River into their queues", operate(cmd, func(ctx context.Context, o *operation) error {
		options.Kinds = map[string]string{}
		for _, given := range kinds {
			kind, queue := given, ""
			if at := strings.LastIndexByte(given, '='); at >= 0 {
				kind, queue = given[:at], given[at+1:]
			}
			options.Kinds[kind] = queue
		}
		return move(ctx, o, options)
	}))
}

func move(ctx context.Context, o *operation, options mover.Options) error {
	if len(o.queues) == 0 {
		return errNoQueues
	}
	verb, told := "moved", time.Now()
	if options.DryRun {
		verb = "would move"
	}
	options.Progress = func(moved int64) {
		if time.Since(told) >= progressEvery {
			told = time.Now()
			o.cmd.PrintErrln(verb, prose.Many(moved, "job"), "so far")
		}
	}
	options.Trouble = func(err error) { o.cmd.PrintErrln("trying again:", plaintext.Line(err.Error())) }
	kinds, err := mover.Run(ctx, o.pool, options)
	if err != nil && len(kinds) == 0 {
		return err
	}
	text, unfit := describeMove(kinds, verb)
	if err := o.answer(toMoveJSON(kinds, options.DryRun), text); err != nil {
		return err
	}
	if err == nil && unfit {
		return exitCode(1)
	}
	return err
}

func describeMove(kinds []mover.Kind, verb string) (text string, unfit bool) {
	if len(kinds) == 0 {
		return "River has no jobs to move.\n", false
	}
	line := func(format string, args ...any) { text += plaintext.Line(fmt.Sprintf(format, args...)) + "\n" }
	for _, k := range kinds {
		if k.Queue == "" {
			line("%s: %s none", k.Kind, verb)
		} else {
			line("%s: %s %s to %s.%s", k.Kind, verb, prose.Many(k.Moved, "job"), k.Namespace, k.Queue)
		}
		if k.OtherLimit > 0 {
			line("  the queue's max_attempts replaces the other limit of %s", prose.Many(k.OtherLimit, "job"))
		}
		for _, some := range k.Left {
			unfit = unfit || some.Unfit
			line("  left %s: %s", prose.Many(some.Count, "job"), some.Reason)
			for _, example := range some.Examples[:min(len(some.Examples), 3)] {
				line("    %s", strings.TrimSuffix(fmt.Sprintf("job %d: %s", example.ID, example.Detail), ": "))
			}
		}
	}
	return text, unfit
}
