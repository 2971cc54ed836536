package queuetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// shown is how many messages a report lists for one chore.
const shown = 5

var explanations = map[choreKind]string{
	handling:   "messages are running; look for a handler that does not return, or waits for a lock that the test holds",
	leasing:    "messages are ready; look for handlers that enqueue without end, or for an open transaction that locks the rows",
	admitting:  "a key has room for its next message; look for an open transaction that locks the row",
	completing: "a sealed group has finished, and its completion is not enqueued; the worker's log says why",
	pruning:    "done messages are past retain; look for an open transaction that locks the rows",
	firing:     "a schedule has instants left to fire; advance by less, or remove the schedule",
}

// report says why a drain has not finished.
func (d *drain) report(ctx context.Context, chores []chore, status engine.Status) error {
	var text strings.Builder
	tally, _ := count(status)
	fmt.Fprintf(&text, "the queues are not drained after %s (%d done, %d retried, %d failed); if they only need longer, pass queuetest.Within",
		d.within, tally.Done, tally.Retried, tally.Failed)
	if status.Phase != engine.Working {
		text.WriteString("\nthe worker has not started; its log says why")
	}
	for _, q := range status.Queues {
		if q.Stopped != "" {
			fmt.Fprintf(&text, "\nqueue %s is stopped: %s", q.Queue, q.Stopped)
		}
	}
	for _, c := range chores {
		fmt.Fprintf(&text, "\nqueue %s: %s", c.queue, explanations[c.kind])
		if state, ok := map[choreKind]admin.State{handling: admin.Running, leasing: admin.Ready}[c.kind]; ok {
			i := slices.IndexFunc(d.watch.queues, func(q *admin.Queue) bool { return q.Name == c.queue })
			text.WriteString(sample(ctx, d.watch.queues[i], state))
		}
	}
	return errors.New(text.String())
}

// sample has a line for each of the first messages in a state.
func sample(ctx context.Context, q *admin.Queue, state admin.State) string {
	found, err := q.List(ctx, admin.Filter{States: []admin.State{state}}, admin.Page{Limit: shown})
	if err != nil {
		return fmt.Sprintf("\n  cannot list them: %v", err)
	}
	var text strings.Builder
	for _, m := range found.Messages {
		fmt.Fprintf(&text, "\n  id %d, attempt %d: %s", m.ID, m.Attempt, plaintext.Cut(string(m.JSON), 200))
	}
	if found.Next != "" {
		text.WriteString("\n  and more")
	}
	return text.String()
}
