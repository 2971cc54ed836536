package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// What a table of messages has room for.
const (
	listedColumns    = 6
	listedValueRunes = 32
	listedErrorBytes = 80
)

// progressEvery is the time between the lines that say that long work goes on.
const progressEvery = 2 * time.Second

func listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list QUEUE",
		Short: "List a queue's messages",
		Long:  "List a queue's messages by id or, with --state, state by state with the next to\nrun first. The table cuts long values, and --json has them whole.\n\n" + filterHelp,
		Example: `  qgen list send_email --state dead
  qgen list send_email --where 'recipient~@example.com' --error timeout
  qgen list send_email --state ready --older-than 1h --json`,
		Args: takes(1, aQueue),
	}
	flags := addFilterFlags(cmd)
	page := admin.Page{Budget: progressEvery}
	cmd.Flags().IntVar(&page.Limit, "limit", 50, "list at most `N` messages")
	cmd.Flags().StringVar(&page.Cursor, "cursor", "", "go on from the `CURSOR` that a list with the same filters ended with")
	return operate(cmd, func(ctx context.Context, o *operation) error {
		filter, err := flags.parse(o)
		if err != nil {
			return err
		}
		if o.json {
			return o.listJSON(ctx, filter, page)
		}
		var found admin.Listing
		page.Preview = listedValueRunes
		found.Next, err = o.fillPage(ctx, filter, page, func(m admin.Message) error {
			found.Messages = append(found.Messages, m)
			return nil
		})
		if err != nil {
			return err
		}
		return o.answer(nil, o.messageTable(found))
	})
}

// listJSON prints each message as it is read, since a page of them may not fit in memory.
func (o *operation) listJSON(ctx context.Context, filter admin.Filter, page admin.Page) error {
	out := display.JSONList[messageJSON]{To: o.cmd.OutOrStdout(), Key: "messages"}
	next, err := o.fillPage(ctx, filter, page, func(m admin.Message) error { return out.Add(toMessageJSON(o.queue, m)) })
	if err != nil {
		return err
	}
	return out.End(listingJSON{Messages: []messageJSON{}, NextCursor: nullIfZero(next)})
}

// fillPage searches on until the page is full, and returns the cursor of the next.
func (o *operation) fillPage(ctx context.Context, filter admin.Filter, page admin.Page, each func(admin.Message) error) (next string, err error) {
	limit, found := page.Limit, 0
	page.Each = func(m admin.Message) error {
		found++
		return each(m)
	}
	for {
		part, err := o.queue.List(ctx, filter, page)
		if err != nil || !part.Partial {
			return part.Next, err
		}
		o.cmd.PrintErrf("still searching; %s so far\n", prose.Many(int64(found), "message"))
		page.Cursor, page.Limit = part.Next, limit-found
	}
}

func (o *operation) messageTable(found admin.Listing) string {
	q, word := o.queue, o.word(o.queue)
	if len(found.Messages) == 0 {
		return o.nothingListed()
	}
	columns := q.Columns[:min(len(q.Columns), listedColumns)]
	table := display.Table{Right: []int{0, 2}}
	heading := []string{"ID", "STATE", "ATTEMPT", "ENQUEUED", "DUE"}
	for _, c := range columns {
		heading = append(heading, c.Name)
	}
	table.Row(append(heading, "LAST ERROR")...)
	for _, m := range found.Messages {
		due, failure := "-", ""
		if m.State == admin.Ready || m.State == admin.Delayed {
			due = prose.Relative(m.DueAt, o.now)
		}
		if len(m.Errors) > 0 {
			failure = plaintext.Cut(m.Errors[len(m.Errors)-1].Error, listedErrorBytes)
		}
		row := []string{strconv.FormatInt(m.ID, 10), stateText(m), strconv.Itoa(m.Attempt), prose.Relative(m.EnqueuedAt, o.now), due}
		for _, value := range m.Values[:len(columns)] {
			row = append(row, valueText(value))
		}
		table.Row(append(row, failure)...)
	}
	var notes string
	if hidden := len(q.Columns) - len(columns); hidden > 0 {
		notes += fmt.Sprintf("`qgen show %s ID` has %s.\n", word, prose.Many(int64(hidden), "more column"))
	}
	if found.Next != "" {
		notes += "For the next page, add --cursor " + found.Next + "\n"
	}
	return paragraphs(table.String(), notes)
}

func (o *operation) nothingListed() string {
	word := o.word(o.queue)
	switch {
	case o.cmd.Flags().Changed("cursor"):
		return "There are no more messages.\n"
	case o.filtered():
		return fmt.Sprintf("No message matches. `qgen status %s` counts those in each state.\n", word)
	case o.queue.Has("retain"):
		return fmt.Sprintf("%s is empty. Messages that are done are kept for %s.\n", word, plaintext.Line(o.queue.Options["retain"]))
	}
	return word + " is empty. Messages that are done are deleted at once, as it declares no retain.\n"
}

func stateText(m admin.Message) string {
	if m.Cancelling {
		return string(m.State) + " (cancelling)"
	}
	return string(m.State)
}

func valueText(value *string) string {
	switch {
	case value == nil:
		return "NULL"
	case *value == "" || *value == "NULL":
		return `"` + *value + `"`
	}
	return *value
}
