package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

const filterHelp = `A message must meet every filter. --where takes a column, one of = != < <= > >=
or ~ (contains) and a value, or a column and "is null" or "is not null". A TIME
is a date, or a date and a time such as 2026-03-01T09:30, local unless it has a zone.`

// filterFlags choose messages.
type filterFlags struct {
	states, where                   []string
	failure, before, after, elapsed string
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f, flags := new(filterFlags), cmd.Flags()
	flags.StringArrayVar(&f.states, "state", nil, "only those in a `STATE`, or in one of several with commas between; queued stands for the unfinished ones")
	flags.StringArrayVar(&f.where, "where", nil, "only those that meet a `CONDITION`, such as account=7; repeatable")
	flags.StringVar(&f.failure, "error", "", "only those whose last error contains this `TEXT`, in any case")
	flags.StringVar(&f.before, "before", "", "only those enqueued before this `TIME`")
	flags.StringVar(&f.after, "after", "", "only those enqueued after this `TIME`")
	flags.StringVar(&f.elapsed, "older-than", "", "only those enqueued more than this `DURATION` ago, such as 90m or 7d")
	cmd.MarkFlagsMutuallyExclusive("before", "older-than")
	states := []string{"queued"}
	for _, s := range admin.States() {
		states = append(states, string(s))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(states, cobra.ShellCompDirectiveNoFileComp)))
	return f
}

// filtered reports whether any filter was given.
func (o *operation) filtered() bool { return o.cmd.Flags().Changed("state") || o.filteredBeyondState() }

func (o *operation) filteredBeyondState() bool {
	return slices.ContainsFunc([]string{"where", "error", "before", "after", "older-than"}, o.cmd.Flags().Changed)
}

func (f *filterFlags) parse(o *operation) (filter admin.Filter, err error) {
	// An unset shell variable must not widen a purge.
	for _, name := range []string{"error", "before", "after", "older-than"} {
		if flag := o.cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return filter, fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if len(f.states) > 0 {
		if filter.States, err = admin.ParseStates(strings.Split(strings.Join(f.states, ","), ",")...); err != nil {
			return filter, fmt.Errorf("--state: %w", err)
		}
	}
	for _, text := range f.where {
		condition, err := o.queue.ParseCondition(text)
		if err != nil {
			return filter, fmt.Errorf("--where: %w", err)
		}
		filter.Where = append(filter.Where, condition)
	}
	filter.Error = f.failure
	if filter.EnqueuedBefore, err = parseMoment(f.before); err != nil {
		return filter, fmt.Errorf("--before: %w", err)
	}
	if filter.EnqueuedAfter, err = parseMoment(f.after); err != nil {
		return filter, fmt.Errorf("--after: %w", err)
	}
	if f.elapsed != "" {
		age, err := option.ParsePeriod(f.elapsed)
		if err != nil {
			return filter, fmt.Errorf("--older-than %q: %w", f.elapsed, err)
		}
		filter.EnqueuedBefore = o.now.Add(-age)
	}
	return filter, nil
}

// parseMoment reads a date with an optional time and zone. No text gives the zero time.
func parseMoment(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	spelled := strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z07"} {
			// A filter takes the zero time, in the year 1, for no limit.
			if t, err := time.ParseInLocation(time.DateOnly+clock+zone, spelled, time.Local); err == nil && t.Year() > 1 {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; expected one such as 2026-03-01, '2026-03-01 09:30' or 2026-03-01T09:30:00Z, or use --older-than for an age", text)
}
