package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/prose"
)

type concurrencyJSON struct {
	queueNameJSON
	Concurrency       *limitJSON `json:"concurrency"`
	GlobalConcurrency *limitJSON `json:"global_concurrency"` // null if the queue declares none
}

type limitJSON struct {
	Handlers   int  `json:"handlers"`
	Declared   int  `json:"declared"`
	Overridden bool `json:"overridden"`
}

func concurrencyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "concurrency QUEUE [N]",
		Short: "Show or set how many of a queue's handlers run at once",
		Long: `Show how many of a queue's handlers each worker runs at once, or store another
number in place of the declared one and of any worker's Config.Overrides. All
workers follow it with no restart, until --reset. Running handlers go on.`,
		Example: `  qgen concurrency send_email
  qgen concurrency send_email 5
  qgen concurrency send_email 40 --global
  qgen concurrency send_email --reset`,
		Args: takes(2, aQueue),
	}
	global := cmd.Flags().Bool("global", false, "change the limit over all workers, in a queue that declares global_concurrency")
	reset := cmd.Flags().Bool("reset", false, "go back to the declared number")
	return operate(cmd, func(ctx context.Context, o *operation) (err error) {
		limit := admin.Concurrency
		if *global {
			limit = admin.GlobalConcurrency
		}
		switch {
		case len(o.args) > 0 && *reset:
			return usageError(cmd, errors.New("give a number or --reset, not both"))
		case len(o.args) > 0:
			n, unread := strconv.Atoi(o.args[0])
			if unread != nil {
				return fmt.Errorf("%q is not a number of handlers; give a whole number from 1 to %d", o.args[0], limit.Most())
			}
			err = limit.Set(ctx, o.queue, n)
		case *reset:
			err = limit.Reset(ctx, o.queue)
		}
		if err != nil {
			return err
		}
		return showConcurrency(ctx, o, *global)
	})
}

func showConcurrency(ctx context.Context, o *operation, global bool) (err error) {
	out, word := concurrencyJSON{queueNameJSON: nameJSON(o.queue)}, o.word(o.queue)
	if out.Concurrency, err = readLimit(ctx, o.queue, admin.Concurrency, model.DefaultOptions().Concurrency); err != nil {
		return err
	}
	text := out.Concurrency.sentence(word, "in each worker", "", ", unless its Config.Overrides says otherwise")
	if o.queue.Has(string(admin.GlobalConcurrency)) {
		if out.GlobalConcurrency, err = readLimit(ctx, o.queue, admin.GlobalConcurrency, 0); err != nil {
			return err
		}
		text += out.GlobalConcurrency.sentence(word, "over all workers", " --global", "")
	} else if global {
		text += word + " has no limit over all workers. To give it one, add the global_concurrency option to its declaration.\n"
	}
	return o.answer(out, text)
}

func readLimit(ctx context.Context, q *admin.Queue, limit admin.Limit, usual int) (*limitJSON, error) {
	stored, err := limit.Stored(ctx, q)
	declared := cmp.Or(limit.Declared(q), usual)
	return &limitJSON{Handlers: cmp.Or(stored, declared), Declared: declared, Overridden: stored > 0}, err
}

func (l *limitJSON) sentence(queue, where, flag, unless string) string {
	text := fmt.Sprintf("%s runs up to %s at once %s", queue, prose.Many(int64(l.Handlers), "handler"), where)
	if !l.Overridden {
		return text + ", as declared" + unless + ".\n"
	}
	return fmt.Sprintf("%s. `qgen concurrency %s%s --reset` goes back to the declared %s.\n", text, queue, flag, prose.Number(int64(l.Declared)))
}
