package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// enqueuedJSON is read by scripts: fields may be added, and none changed.
type enqueuedJSON struct {
	queueNameJSON
	Enqueued   int    `json:"enqueued"`
	Duplicates int    `json:"duplicates"`
	FirstID    *int64 `json:"first_id"`
	LastID     *int64 `json:"last_id"`
	DryRun     bool   `json:"dry_run"`
}

func answerEnqueue(o *operation, r load.Result, dryRun bool) error {
	enqueued, skipped, replaced := "Enqueued", "Skipped", "Replaced"
	if dryRun {
		enqueued, skipped, replaced = "Would enqueue", "Would skip", "Would replace"
	}
	text := fmt.Sprintf("%s %s in %s", enqueued, prose.Many(int64(r.Enqueued), "message"), o.word(o.queue))
	if r.FirstID != r.LastID {
		text += fmt.Sprintf(", with ids from %d to %d", r.FirstID, r.LastID)
	} else if r.FirstID != 0 {
		text += fmt.Sprintf(", with id %d", r.FirstID)
	}
	text += ".\n"
	if r.Duplicates > 0 && o.queue.Has("on_duplicate") {
		text += fmt.Sprintf("%s %s with the same key.\n", replaced, prose.Many(int64(r.Duplicates), "earlier message"))
	} else if r.Duplicates > 0 {
		text += fmt.Sprintf("%s %s.\n", skipped, prose.Many(int64(r.Duplicates), "duplicate"))
	}
	if o.queue.PausedAt != nil {
		text += fmt.Sprintf("The queue is paused; `qgen resume %s` lets its messages run.\n", o.word(o.queue))
	}
	return o.answer(enqueuedJSON{nameJSON(o.queue), r.Enqueued, r.Duplicates, nullIfZero(r.FirstID), nullIfZero(r.LastID), dryRun}, text)
}

// confirmEnqueue returns nil if the person at the terminal agrees.
func confirmEnqueue(ctx context.Context, o *operation, count int, piped bool) error {
	messages := prose.Many(int64(count), "message") + " in " + o.word(o.queue)
	in, isFile := o.cmd.InOrStdin().(*os.File)
	if !isFile || !display.IsTerminal(in) {
		why := "there is no terminal to ask on"
		if piped {
			why = "standard input holds them and not your answer"
		}
		return fmt.Errorf("this would enqueue %s, and %s; pass --yes to go ahead", messages, why)
	}
	if agrees(ctx, o.cmd, in, "Enqueue "+messages) {
		return nil
	}
	return errors.New("not confirmed, so nothing was enqueued")
}

// enqueueProgress says now and then that long work goes on.
type enqueueProgress struct {
	out   io.Writer
	told  time.Time
	total int
}

func (p *enqueueProgress) checked(n int) {
	p.tell("checked " + prose.Many(int64(n), "message") + " so far")
}

func (p *enqueueProgress) sent(n int) {
	p.tell(fmt.Sprintf("sent %d%% of %s; none is enqueued until all are", 100*int64(n)/int64(p.total), prose.Many(int64(p.total), "message")))
}

func (p *enqueueProgress) tell(line string) {
	if time.Since(p.told) >= progressEvery {
		p.told = time.Now()
		fmt.Fprintln(p.out, line)
	}
}
