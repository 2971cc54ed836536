package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// shownLimitKeys is how many of a limit's keys with terms of their own are listed.
const shownLimitKeys = 100

type limitsJSON struct {
	Limits []sharedLimitJSON `json:"limits"`
}

// sharedLimitJSON has the terms in force, with null for none.
type sharedLimitJSON struct {
	Namespace        string            `json:"namespace"`
	Limit            string            `json:"limit"`
	PerSecond        *float64          `json:"per_second"`
	Concurrency      *int              `json:"concurrency"`
	Overridden       bool              `json:"overridden"`
	Queues           []string          `json:"queues"`
	Running          int               `json:"running"`
	Waiting          []string          `json:"waiting"` // queues
	ThrottledSeconds float64           `json:"throttled_seconds"`
	Keys             []keySettingsJSON `json:"keys"` // empty unless the limit was named
}

func limitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "limit [LIMIT [VALUE...]]",
		Short: "Show or change the limits that queues share",
		Long: `List the limits that queues share, or show or change one. With a VALUE for each
of the limit's columns, show or change only that key; put -- before a value
that begins with a minus. All workers follow with no restart, until --reset.`,
		Example: `  qgen limit
  qgen limit llm --rate 1000/m
  qgen limit llm large --concurrency 4
  qgen limit llm large --reset`,
	}
	terms := addTermFlags(cmd, "go back to the declared terms or, for a key, to those of the others")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	operate(cmd, func(ctx context.Context, o *operation) error {
		change, err := terms.change()
		if err != nil {
			return err
		}
		limits, err := admin.Limits(ctx, txn.Pgx{Beginner: o.pool})
		args := cmd.Flags().Args()
		switch {
		case err != nil:
			return err
		case len(args) > 0:
			return runLimit(ctx, o, limits, args, change)
		case change != admin.LimitChange{}:
			return usageError(cmd, errors.New("name the limit to change"))
		}
		used, err := admin.Usages(ctx, limits)
		if err != nil {
			return err
		} else if len(used) == 0 {
			return o.answer(limitsJSON{[]sharedLimitJSON{}}, "This database has no limits. To declare one, give a table the option kind = 'limit'.\n")
		}
		return o.answer(limitsJSON{sharedLimitsJSON(used)}, limitTable(used))
	})
	// Its first argument is no queue.
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd, nil) }
	return cmd
}

func pickLimit(limits []*admin.SharedLimit, name string) (*admin.SharedLimit, error) {
	var named []*admin.SharedLimit
	var names []string
	for _, l := range limits {
		if name == l.Namespace+"."+l.Name {
			return l, nil
		} else if names = append(names, l.Name); name == l.Name {
			named = append(named, l)
		}
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return nil, fmt.Errorf("%d namespaces have a limit %q; name one in full, as in %s.%[2]s", len(named), name, named[0].Namespace)
	case len(names) == 0:
		return nil, fmt.Errorf("%q: %w; a new one is there after `qgen migrate`", name, admin.ErrNoLimit)
	}
	return nil, fmt.Errorf("%q: %w%s", name, admin.ErrNoLimit, diag.Expected(name, names))
}

func runLimit(ctx context.Context, o *operation, limits []*admin.SharedLimit, args []string, change admin.LimitChange) error {
	l, err := pickLimit(limits, args[0])
	var key *admin.Key
	if err == nil && len(args) > 1 {
		key, err = l.Key(ctx, args[1:])
	}
	if err == nil && change != (admin.LimitChange{}) {
		err = l.Change(ctx, key, change)
	}
	if err != nil {
		return err
	}
	var keys []admin.KeySettings
	if key == nil {
		keys, err = l.SetKeys(ctx, shownLimitKeys)
	} else {
		keys, err = l.KeySettings(ctx, *key)
	}
	if err != nil {
		return err
	}
	usage, err := l.Usage(ctx, key)
	if err != nil {
		return err
	}
	used := []admin.LimitUsage{{SharedLimit: l, Usage: usage}}
	out, table := sharedLimitsJSON(used), display.Table{}
	table.Row("KEY", "ALLOWS")
	for _, k := range keys {
		out[0].Keys = append(out[0].Keys, settingsJSON(l.Columns, k))
		table.Row(plaintext.Cut(k.Words(l.Columns), 60), k.Terms().Over(l.Terms()).Words())
	}
	if len(keys) == 0 {
		return o.answer(limitsJSON{out}, limitTable(used))
	}
	return o.answer(limitsJSON{out}, paragraphs(limitTable(used), table.String()))
}

func sharedLimitsJSON(limits []admin.LimitUsage) []sharedLimitJSON {
	out := make([]sharedLimitJSON, len(limits))
	for i, l := range limits {
		terms := l.Terms()
		out[i] = sharedLimitJSON{
			Namespace: l.Namespace, Limit: l.Name, PerSecond: nullIfZero(terms.Rate.PerSecond()), Concurrency: nullIfZero(terms.Concurrency), Overridden: l.Stored != admin.Terms{},
			Queues: append([]string{}, l.Queues...), Running: l.Running, Waiting: append([]string{}, l.Waiting...), ThrottledSeconds: l.Throttled.Seconds(), Keys: []keySettingsJSON{},
		}
	}
	return out
}

func limitTable(limits []admin.LimitUsage) string {
	if len(limits) == 0 {
		return ""
	}
	var table display.Table
	table.Row("LIMIT", "ALLOWS", "QUEUES", "NOW")
	for _, l := range limits {
		table.Row(l.Name, l.Allows(), strings.Join(l.Queues, ", "), l.Now())
	}
	return table.String()
}
