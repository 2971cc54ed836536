package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func rateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rate QUEUE [RATE]",
		Short: "Show or set the rate of a queue that declares one",
		Long: `Show a queue's rate, or store another in place of the declared one. All workers
follow it with no restart, until --reset. A RATE is a count and a period.`,
		Example: `  qgen rate send_email
  qgen rate send_email 100/m
  qgen rate send_email --reset`,
		Args: takes(2, aQueue),
	}
	reset := cmd.Flags().Bool("reset", false, "go back to the declared rate")
	return operate(cmd, func(ctx context.Context, o *operation) (err error) {
		var wanted model.Rate
		if len(o.args) > 0 {
			if *reset {
				return usageError(cmd, errors.New("give a rate or --reset, not both"))
			}
			if wanted, err = parseRate(o.args[0]); err != nil {
				return err
			}
		}
		if wanted.Count > 0 || *reset {
			if err := o.queue.SetRate(ctx, int64(wanted.Count), wanted.Per); err != nil {
				return err
			}
		}
		return o.showRate(ctx)
	})
}

func parseRate(text string) (model.Rate, error) {
	rate, err := option.ParseRate(text)
	if err != nil {
		return rate, fmt.Errorf("%q is not a rate: %w", text, err)
	}
	return rate, nil
}

func (o *operation) showRate(ctx context.Context) error {
	out, word := rateJSON{queueNameJSON: nameJSON(o.queue)}, o.word(o.queue)
	if !o.queue.Has("rate") {
		return o.answer(out, word+" has no rate. To give it one, add the rate option to its declaration.\n")
	}
	rate, err := parseRate(o.queue.Options["rate"])
	if err != nil {
		return err
	}
	declared := float64(rate.Count) / rate.Per.Seconds()
	stored, err := o.queue.Rate(ctx)
	if err != nil {
		return err
	}
	out.PerSecond, out.DeclaredPerSecond, out.ThrottledSeconds = &declared, &declared, stored.Throttled.Seconds()
	text := fmt.Sprintf("%s is limited to %s, as declared.\n", word, prose.Rate(declared, rate.Per))
	if out.Overridden = stored.PerSecond > 0; out.Overridden {
		out.PerSecond = &stored.PerSecond
		text = fmt.Sprintf("%[1]s is limited to %[2]s. `qgen rate %[1]s --reset` goes back to the declared %[3]s.\n",
			word, prose.Rate(stored.PerSecond, stored.Period), prose.Rate(declared, rate.Per))
	}
	if stored.Throttled > 0 {
		text += fmt.Sprintf("A handler returned Throttled, so nothing starts for another %s.\n", prose.Duration(stored.Throttled))
	}
	return o.answer(out, text)
}
