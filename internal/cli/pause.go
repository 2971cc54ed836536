package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/text/prose"
)

func pauseCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:   "pause QUEUE",
		Short: "Have all workers start no more of a queue's messages",
		Long: `Have all workers start no more of a queue's messages until it is resumed.
Running handlers and producers go on. The pause is stored, so it outlasts a restart.`,
		Args: takes(1, aQueue),
	}, func(ctx context.Context, o *operation) error {
		changed, err := o.queue.SetPaused(ctx, true)
		if err != nil {
			return err
		}
		word := o.word(o.queue)
		text := fmt.Sprintf("Paused %[1]s. Running handlers go on, and no more start until `qgen resume %[1]s`.\n", word)
		if !changed && o.queue.PausedAt != nil {
			text = fmt.Sprintf("%s was already paused, %s.\n", word, prose.Relative(*o.queue.PausedAt, o.now))
		}
		return o.answer(pauseJSON{nameJSON(o.queue), true, changed}, text)
	})
}

func resumeCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:   "resume QUEUE",
		Short: "Let workers start a paused queue's messages again",
		Args:  takes(1, aQueue),
	}, func(ctx context.Context, o *operation) error {
		changed, err := o.queue.SetPaused(ctx, false)
		if err != nil {
			return err
		}
		text := "Resumed " + o.word(o.queue) + ".\n"
		if !changed {
			text = o.word(o.queue) + " was not paused. If its messages do not start, `qgen doctor` says why.\n"
		}
		return o.answer(pauseJSON{nameJSON(o.queue), false, changed}, text)
	})
}
