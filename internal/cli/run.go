package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/store/step"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const aRun = "the id of a run, which `qgen list` shows"

// runJSON is what the commands for one run print for a script.
type runJSON struct {
	queueNameJSON
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// onRun is [operate] for a command whose arguments are a queue, a run, and a name of one of some kinds.
func onRun(cmd *cobra.Command, kinds []step.Kind, do func(context.Context, *operation, int64, admin.Step) (string, error)) *cobra.Command {
	return operate(cmd, func(ctx context.Context, o *operation) error {
		id, err := messageID(o.args[0])
		if err != nil {
			return err
		}
		s, err := o.queue.Step(o.args[1], kinds...)
		if err != nil {
			return err
		}
		said, err := do(ctx, o, id, s)
		if err != nil {
			return err
		}
		return o.answer(runJSON{nameJSON(o.queue), id, s.Name}, plaintext.Line(said)+"\n")
	})
}

func signalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "signal QUEUE ID SIGNAL",
		Short:   "Send a signal to a run of a workflow",
		Long:    "Send a signal to a run, which keeps it until it is awaited. Its value is a JSON\nobject with every field of the signal's type.",
		Example: `  qgen signal checkout 42 shipped --data '{"tracking": "1Z"}'`,
		Args:    takes(3, aQueue, aRun, "the name of a signal"),
	}
	data := cmd.Flags().String("data", "", "the signal's value, as `JSON`")
	return onRun(cmd, []step.Kind{step.Signal}, func(ctx context.Context, o *operation, id int64, s admin.Step) (string, error) {
		values, err := load.StepValues(ctx, o.queue, s, "--data", *data)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Sent %s to run %d in %s.", s.Name, id, o.word(o.queue)), o.queue.Signal(ctx, id, s, values)
	})
}

func keyFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("key", "", "the step's `KEY`, if the run gave it one with At")
}

func settleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "settle QUEUE ID STEP",
		Short: "Record that an at-most-once step of an unknown run did have its effect",
		Long: `Give a result to an at-most-once step that was begun and has none, so that its
run goes on after it. If the step had no effect, use qgen retry.`,
		Example: `  qgen settle checkout 42 charge --data '{"charge_id": "ch_1", "cents": 1999}'`,
		Args:    takes(3, aQueue, aRun, "the name of a step"),
	}
	key, data := keyFlag(cmd), cmd.Flags().String("data", "", "the step's result, as `JSON`")
	return onRun(cmd, []step.Kind{step.AtMostOnce}, func(ctx context.Context, o *operation, id int64, s admin.Step) (string, error) {
		values, err := load.StepValues(ctx, o.queue, s, "--data", *data)
		if err != nil {
			return "", err
		}
		_, seen, err := o.findStep(ctx, id, s.Name, *key)
		if err != nil {
			return "", err
		}
		resumed, err := o.queue.Settle(ctx, seen, s, values)
		next := "It goes on from there."
		if !resumed {
			next = "Another of its steps has no result either."
		}
		return fmt.Sprintf("Settled %s of run %d in %s. %s", s.Name, id, o.word(o.queue), next), err
	})
}

func rewindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rewind QUEUE ID STEP",
		Short: "Have a run of a workflow go on from an earlier step",
		Long: `Forget a step of a run and all that began after it, and retry the run. Those steps
run again, also the transactional and at-most-once ones, so without --yes this
only names them. To go on from the step that failed, use qgen retry.`,
		Example: "  qgen rewind checkout 42 reserve --yes",
		Args:    takes(3, aQueue, aRun, "the name of a step"),
	}
	key, yes := keyFlag(cmd), cmd.Flags().Bool("yes", false, "confirm that the steps may run again")
	return onRun(cmd, nil, func(ctx context.Context, o *operation, id int64, s admin.Step) (string, error) {
		timeline, seen, err := o.findStep(ctx, id, s.Name, *key)
		if err != nil {
			return "", err
		}
		if !*yes {
			var again []string
			for _, e := range timeline.Events {
				if e.State != step.Sent && !e.BeganAt.Before(seen.BeganAt) {
					again = append(again, e.Title())
				}
			}
			return "", fmt.Errorf("this would run again: %s; confirm that with --yes", plaintext.Cut(strings.Join(again, ", "), 500))
		}
		return fmt.Sprintf("Run %d in %s goes on from %s.", id, o.word(o.queue), s.Name), o.queue.Rewind(ctx, seen)
	})
}

func (o *operation) findStep(ctx context.Context, id int64, name, key string) (t admin.Timeline, seen admin.Seen, err error) {
	if _, err = o.queue.Get(ctx, id, admin.View{Preview: 1}); err != nil {
		return t, seen, err
	}
	if t, err = o.queue.Timeline(ctx, id); err == nil {
		seen, err = t.Find(id, name, key)
	}
	return t, seen, err
}

func (o *operation) timeline(t admin.Timeline) string {
	var checkpoint, steps display.Table
	for _, name := range slices.Sorted(maps.Keys(t.Checkpoint)) {
		checkpoint.Row("", name, valueText(t.Checkpoint[name]))
	}
	for _, e := range t.Events {
		var details []string
		for _, name := range slices.Sorted(maps.Keys(e.Value)) {
			details = append(details, name+"="+valueText(e.Value[name]))
		}
		if e.Children != nil {
			for _, child := range e.Children.First {
				details = append(details, strconv.FormatInt(child.ID, 10)+" "+child.State)
			}
		}
		steps.Row("", prose.Relative(e.BeganAt, o.now), e.Title(), e.Words(func(t time.Time) string { return prose.Moment(t, o.now) }), strings.Join(details, ", "))
	}
	return paragraphs(titled("Checkpoint", checkpoint.String()), titled("Steps", steps.String()))
}
