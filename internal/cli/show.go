package cli

import (
	"context"
	"fmt"
	"maps"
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

func showCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:     "show QUEUE ID",
		Short:   "Show a message, with all of its values and errors",
		Example: "  qgen show send_email 42\n  qgen show send_email 42 --json | jq .message",
		Args:    takes(2, aQueue, "the id of a message, which `qgen list` shows"),
	}, func(ctx context.Context, o *operation) error {
		id, err := messageID(o.args[0])
		if err != nil {
			return err
		}
		m, err := o.queue.Get(ctx, id, admin.View{Texts: !o.json})
		if err != nil {
			return err
		}
		holds, err := o.queue.Holds(ctx, id)
		if err != nil {
			return err
		}
		timeline, err := o.queue.Timeline(ctx, id)
		if err != nil {
			return err
		}
		if o.json {
			shown := shownJSON{toMessageJSON(o.queue, m), holdsJSON(holds), nil}
			if len(o.queue.Steps) > 0 {
				shown.Run = &timeline
			}
			return o.answer(shown, "")
		}
		var held display.Table
		for _, h := range holds {
			held.Row("", h.Why)
		}
		return o.answer(nil, paragraphs(o.messageFacts(m), o.messageValues(m), o.timeline(timeline), titled("Held back", held.String()), o.messageErrors(m), o.messageAdvice(m)))
	})
}

type shownJSON struct {
	messageJSON
	HeldBy []holdJSON      `json:"held_by"`
	Run    *admin.Timeline `json:"run,omitempty"`
}

func (o *operation) messageFacts(m admin.Message) string {
	var facts display.Table
	facts.Row("queue", fullName(o.queue))
	facts.Row("id", strconv.FormatInt(m.ID, 10))
	facts.Row("state", stateText(m))
	facts.Row("attempt", strconv.Itoa(m.Attempt))
	if m.Priority != 0 {
		facts.Row("priority", strconv.Itoa(m.Priority))
	}
	if m.Group != 0 {
		facts.Row("group", strconv.FormatInt(m.Group, 10))
	}
	when := func(label string, t *time.Time) {
		if t != nil {
			facts.Row(label, prose.Moment(*t, o.now))
		}
	}
	when("enqueued", &m.EnqueuedAt)
	if m.FinishedAt == nil {
		when("due", &m.DueAt)
		when("leased until", m.LeasedUntil)
	}
	when("finished", m.FinishedAt)
	return facts.String()
}

func (o *operation) messageValues(m admin.Message) string {
	var values, result, metadata display.Table
	for i, c := range o.queue.Columns {
		values.Row("", c.Name, valueText(m.Values[i]))
	}
	for i, c := range o.queue.Result {
		if m.State == admin.Done {
			result.Row("", resultField(c), valueText(m.Results[i]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Metadata)) {
		metadata.Row("", name, m.Metadata[name])
	}
	return paragraphs(titled("Message", values.String()), titled("Result", result.String()), titled("Metadata", metadata.String()))
}

func (o *operation) messageErrors(m admin.Message) string {
	var out strings.Builder
	for _, e := range m.Errors {
		// Indented, so that no line of an error passes for one of qgen's.
		text := strings.ReplaceAll(plaintext.Lines(strings.TrimRight(e.Error, "\n")), "\n", "\n    ")
		fmt.Fprintf(&out, "  attempt %d, %s\n    %s\n", e.Attempt, prose.Moment(e.At, o.now), text)
	}
	return titled("Errors", out.String())
}

func (o *operation) messageAdvice(m admin.Message) string {
	target := fmt.Sprintf("%s %d", o.word(o.queue), m.ID)
	switch m.State {
	case admin.Dead:
		return fmt.Sprintf("`qgen retry %[1]s` runs it again, and `qgen cancel %[1]s` gives it up.\n", target)
	case admin.Unknown:
		if o.queue.Workflow() {
			return fmt.Sprintf("A step that was begun may have had its effect. If it did, run `qgen settle %[1]s STEP`; if not, `qgen retry %[1]s --state unknown`.\n", target)
		}
		return fmt.Sprintf("It may have had its effect. If it did, run `qgen mark-done %[1]s`; if not, `qgen retry %[1]s --state unknown`.\n", target)
	case admin.Blocked:
		return "It waits for earlier messages of its key. `qgen doctor` names the keys that are stuck.\n"
	}
	return ""
}

func titled(title, block string) string {
	if block == "" {
		return ""
	}
	return title + "\n" + block
}
