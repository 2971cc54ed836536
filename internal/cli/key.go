package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// shownKeys is how many keys status lists for each reason.
const shownKeys = 5

// keySettingsJSON has null for what has not been set.
type keySettingsJSON struct {
	Key         map[string]*string `json:"key"` // each value as text; null if it is secret
	Weight      *int               `json:"weight"`
	Concurrency *int               `json:"concurrency"`
	PerSecond   *float64           `json:"per_second"`
	PausedAt    *time.Time         `json:"paused_at"`
}

type keyJSON struct {
	queueNameJSON
	keySettingsJSON
}

type keyStatusJSON struct {
	keySettingsJSON
	Waiting     int64      `json:"waiting"`
	Estimated   bool       `json:"estimated"`
	Running     int64      `json:"running"`
	WaitSeconds float64    `json:"wait_seconds"`
	HeldBy      []holdJSON `json:"held_by"`
}

type holdJSON struct {
	By  string `json:"by"`
	Why string `json:"why"`
}

// termFlags are the flags that set a rate and a concurrency, or take those back.
type termFlags struct {
	cmd         *cobra.Command
	rate        *string
	concurrency *int
	reset       *bool
}

func addTermFlags(cmd *cobra.Command, resets string) termFlags {
	return termFlags{
		cmd, cmd.Flags().String("rate", "", "allow this `RATE`, such as 20/s or 100/m"),
		cmd.Flags().Int("concurrency", 0, "allow `N` handlers at once over all workers"), cmd.Flags().Bool("reset", false, resets),
	}
}

// change gives what they ask for. With --reset, whatever they do not set goes back to the usual.
func (f termFlags) change() (c admin.LimitChange, err error) {
	if *f.reset {
		c = admin.LimitChange{Rate: admin.Unset[admin.Pace](), Concurrency: admin.Unset[int]()}
	}
	if f.cmd.Flags().Changed("concurrency") {
		c.Concurrency = admin.To(*f.concurrency)
	}
	if f.cmd.Flags().Changed("rate") {
		rate, err := parseRate(*f.rate)
		if err != nil {
			return c, err
		}
		c.Rate = admin.To(admin.Pace{Count: int64(rate.Count), Seconds: rate.Per.Seconds()})
	}
	return c, nil
}

func keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key QUEUE VALUE...",
		Short: "Show or set the weight, limits or pause of one key",
		Long: `Show what has been set for one key of a queue, or change that. Give one VALUE
for each column of the key, in the order of the key option, and put -- before
a value that begins with a minus. All workers follow with no restart.

` + "`qgen status QUEUE`" + ` lists the keys with the most waiting.`,
		Example: `  qgen key import_row 42
  qgen key import_row 42 --weight 5 --concurrency 50
  qgen key import_row 42 --pause
  qgen key import_row 42 --reset`,
		Args: takes(-1, aQueue, "a value for each column of the queue's key"),
	}
	terms := addTermFlags(cmd, "go back to the usual weight, concurrency and rate; a pause stays")
	weight := cmd.Flags().Int("weight", 1, "give it `N` starts for each one of a usual key, in a fair queue")
	pause, resume := cmd.Flags().Bool("pause", false, "start no more of its messages"), cmd.Flags().Bool("resume", false, "start them again")
	return operate(cmd, func(ctx context.Context, o *operation) error {
		if *pause && *resume {
			return usageError(cmd, errors.New("give --pause or --resume, not both"))
		}
		asked, err := terms.change()
		if err != nil {
			return err
		}
		change := admin.KeyChange{Rate: asked.Rate, Concurrency: asked.Concurrency}
		if cmd.Flags().Changed("weight") || *terms.reset && o.queue.Has("fair") {
			change.Weight = weight
		}
		if *pause || *resume {
			change.Paused = pause
		}
		key, err := o.queue.Key(ctx, o.args)
		if err == nil && change != (admin.KeyChange{}) {
			err = o.queue.ChangeKey(ctx, key, change)
		}
		if err != nil {
			return err
		}
		stored, err := o.queue.KeySettings(ctx, *key)
		if err != nil {
			return err
		}
		columns := o.queue.KeyColumns()
		return o.answer(keyJSON{nameJSON(o.queue), settingsJSON(columns, stored[0])}, keyFacts(o, stored[0]))
	})
}

func keyFacts(o *operation, s admin.KeySettings) string {
	var facts display.Table
	facts.Row("queue", fullName(o.queue))
	facts.Row("key", s.Words(o.queue.KeyColumns()))
	row := func(option, label string, set bool, value, usual string) {
		if set {
			facts.Row(label, value+", in place of "+usual)
		} else if o.queue.Has(option) {
			facts.Row(label, usual)
		}
	}
	row("fair", "weight", s.Weight > 0, strconv.Itoa(s.Weight), "the usual 1")
	row("key_concurrency", "concurrency", s.Concurrency > 0, strconv.Itoa(s.Concurrency), "the declared "+o.queue.Options["key_concurrency"])
	row("key_rate", "rate", s.Rate.Count > 0, prose.Rate(s.Rate.PerSecond(), 0), "the declared "+o.queue.Options["key_rate"])
	if s.PausedAt == nil {
		facts.Row("paused", "no")
	} else {
		facts.Row("paused", prose.Moment(*s.PausedAt, slices.MaxFunc([]time.Time{o.now, *s.PausedAt}, time.Time.Compare))+"; --resume ends that")
	}
	return facts.String()
}

func settingsJSON(columns []admin.Column, s admin.KeySettings) keySettingsJSON {
	out := keySettingsJSON{
		Key: map[string]*string{}, Weight: nullIfZero(s.Weight), Concurrency: nullIfZero(s.Concurrency), PerSecond: nullIfZero(s.Rate.PerSecond()), PausedAt: inUTC(s.PausedAt),
	}
	for i, c := range columns {
		if out.Key[c.Name] = nil; i < len(s.Values) {
			out.Key[c.Name] = s.Values[i]
		}
	}
	return out
}

func holdsJSON(holds []admin.Hold) []holdJSON {
	out := make([]holdJSON, len(holds))
	for i, h := range holds {
		out[i] = holdJSON(h)
	}
	return out
}

func keysJSON(q *admin.Queue, keys []admin.KeyStatus) []keyStatusJSON {
	out := make([]keyStatusJSON, len(keys))
	for i, k := range keys {
		out[i] = keyStatusJSON{settingsJSON(q.KeyColumns(), k.KeySettings), k.Waiting.N, k.Waiting.Estimated, k.Running, k.Wait.Seconds(), holdsJSON(k.Holds)}
	}
	return out
}

// keyTable lists the keys with the most waiting, those with the longest wait, and those that have settings.
func keyTable(q *admin.Queue, keys []admin.KeyStatus) string {
	if len(keys) == 0 {
		return ""
	}
	table := display.Table{Right: []int{1, 2, 3}}
	table.Row("KEY", "WAITING", "RUNNING", "WAIT", "SET", "HELD BY")
	for _, k := range keys {
		wait := "-"
		if k.Wait > 0 {
			wait = prose.Duration(k.Wait)
		}
		held := make([]string, len(k.Holds))
		for i, h := range k.Holds {
			held[i] = h.By
		}
		table.Row(plaintext.Cut(k.Words(q.KeyColumns()), 60), prose.About(prose.Number(k.Waiting.N), k.Waiting.Estimated), fmt.Sprint(k.Running), wait, k.Summary(), strings.Join(held, ", "))
	}
	return table.String()
}
