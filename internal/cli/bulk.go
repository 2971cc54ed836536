package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/admin"
	"github.com/qgen-go/qgen/internal/display"
	"github.com/qgen-go/qgen/internal/plaintext"
)

const (
	// mostCounted is where the count for a confirmation stops.
	mostCounted = 1_000_000
	// leastProgress is the number of messages that is worth a line of progress.
	leastProgress = 1000
)

func (m mending) byFilter(ctx context.Context, o *operation, filter admin.Filter, yes bool) error {
	if len(filter.States) == 0 {
		filter.States = m.action.Usual()
	}
	filter.States = slices.DeleteFunc(admin.States(), func(s admin.State) bool {
		return !slices.Contains(filter.States, s) || !slices.Contains(m.action.Allowed(), s)
	})
	if len(filter.States) == 0 {
		return fmt.Errorf("%s is for messages that are %s; name one or more of those with --state", m.name, plaintext.Either(m.action.Allowed()))
	}
	if !yes {
		slow := time.AfterFunc(progressEvery, func() { o.cmd.PrintErrln("counting the messages that match") })
		n, all, err := o.queue.Count(ctx, m.action, filter, mostCounted)
		if slow.Stop(); err != nil {
			return err
		} else if n == 0 {
			return m.conclude(ctx, o, filter.States, admin.Tally{}, nil, nil)
		}
		if err := m.confirm(ctx, o, filter, n, all); err != nil {
			return err
		}
	}
	work, stop := withGrace(ctx)
	defer stop()
	var told time.Time
	tally, err := o.queue.Apply(work, m.action, filter, func(t admin.Tally) {
		if ctx.Err() != nil {
			stop()
		} else if t.Changed >= leastProgress && time.Since(told) >= progressEvery {
			told = time.Now()
			o.cmd.PrintErrf(m.did+" so far\n", display.Many(t.Changed, "message"))
		}
	})
	return m.conclude(ctx, o, filter.States, tally, nil, err)
}

// confirm returns nil if the person at the terminal agrees.
func (m mending) confirm(ctx context.Context, o *operation, filter admin.Filter, n int64, all bool) error {
	messages := display.Many(n, plaintext.Either(filter.States)+" message") + " in " + o.word(o.queue)
	if !all {
		messages = "more than " + messages
	}
	question := fmt.Sprintf(m.ask, messages)
	in, isFile := o.cmd.InOrStdin().(*os.File)
	if !isFile || !display.IsTerminal(in) {
		return fmt.Errorf("this would %s%s, and there is no terminal to ask on; pass --yes to go ahead", strings.ToLower(question[:1]), question[1:])
	}
	if m.action == admin.Retry && (slices.Contains(filter.States, admin.Unknown) || slices.Contains(filter.States, admin.Done)) {
		o.cmd.PrintErrln("A message that is unknown or done may have had its effect, and would have it again.")
	}
	if agrees(ctx, o.cmd, in, question) {
		return nil
	}
	return errors.New("not confirmed, so nothing was changed")
}
