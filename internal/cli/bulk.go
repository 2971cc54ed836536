package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	// mostCounted is where the count for a confirmation stops.
	mostCounted = 1_000_000
	// leastProgress is the number of messages that is worth a line of progress.
	leastProgress = 1000
)

func (m mending) byFilter(ctx context.Context, o *operation, filter admin.Filter, yes bool) error {
	states := m.action.Takes(filter.States)
	if len(states) == 0 {
		return fmt.Errorf("%s is for messages that are %s; name one or more of those with --state", m.name, plaintext.Either(m.action.Allowed()))
	}
	// Where a time can stand for the messages, they are counted only for the question.
	most := int64(math.MaxInt64)
	if admin.Dated(states) {
		if most = mostCounted; yes {
			most = 0
		}
	}
	slow := time.AfterFunc(progressEvery, func() { o.cmd.PrintErrln("counting the messages that match") })
	selected, err := o.queue.Select(ctx, m.action, filter, most)
	if slow.Stop(); err != nil {
		return m.conclude(ctx, o, states, admin.Tally{}, nil, err)
	}
	if !yes && selected.Count > 0 {
		if err := m.confirm(ctx, o, states, selected); err != nil {
			return err
		}
	}
	work, stop := withGrace(ctx)
	defer stop()
	var told time.Time
	tally, err := o.queue.Act(work, selected, func(t admin.Tally) {
		if ctx.Err() != nil {
			stop()
		} else if t.Changed >= leastProgress && time.Since(told) >= progressEvery {
			told = time.Now()
			o.cmd.PrintErrf(m.did+" so far\n", prose.Many(t.Changed, "message"))
		}
	})
	return m.conclude(ctx, o, states, tally, nil, err)
}

// confirm returns nil if the person at the terminal agrees.
func (m mending) confirm(ctx context.Context, o *operation, states []admin.State, selected *admin.Selection) error {
	messages := prose.Many(selected.Count, plaintext.Either(states)+" message") + " in " + o.word(o.queue)
	if !selected.Whole {
		messages = "more than " + messages
	}
	question := fmt.Sprintf(m.ask, messages)
	in, isFile := o.cmd.InOrStdin().(*os.File)
	if !isFile || !display.IsTerminal(in) {
		return fmt.Errorf("this would %s%s, and there is no terminal to ask on; pass --yes to go ahead", strings.ToLower(question[:1]), question[1:])
	}
	if m.action == admin.Retry && (slices.Contains(states, admin.Unknown) || slices.Contains(states, admin.Done)) {
		o.cmd.PrintErrln("A message that is unknown or done may have had its effect, and would have it again.")
	}
	if agrees(ctx, o.cmd, in, question) {
		return nil
	}
	return errors.New("not confirmed, so nothing was changed")
}
