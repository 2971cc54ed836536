package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	waitFigure       = "wait_seconds"
	estimateFootnote = "~ is an estimate from a sample, as the queue is too large to count.\n"
)

func (s queueStatusJSON) count(state admin.State) string {
	if s.Error != nil {
		return "?"
	}
	return prose.About(prose.Number(s.Counts[state]), slices.Contains(s.Estimated, string(state)))
}

func (s queueStatusJSON) wait() string {
	if s.Counts[admin.Ready] == 0 {
		return "-"
	}
	return prose.About(prose.Duration(time.Duration(s.WaitSeconds*float64(time.Second))), slices.Contains(s.Estimated, waitFigure))
}

// concerns are the reasons to run doctor.
func (s queueStatusJSON) concerns() (words []string) {
	for _, p := range s.Problems {
		words = append(words, p.Label)
	}
	return words
}

// overview has a row for each of o.queues. States that few queues have get a column only when one does.
func (o *operation) overview(status []queueStatusJSON) string {
	states := slices.DeleteFunc(admin.States(), func(state admin.State) bool {
		if state == admin.Blocked || state == admin.Unknown {
			return !slices.ContainsFunc(status, func(s queueStatusJSON) bool { return s.Counts[state] > 0 })
		}
		return state == admin.Done || state == admin.Cancelled
	})
	var table display.Table
	heading := []string{"QUEUE"}
	for _, state := range states {
		heading = append(heading, strings.ToUpper(string(state)))
	}
	heading = append(heading, "WAIT", "DONE/MIN", "WORKERS")
	for i := 1; i < len(heading); i++ {
		table.Right = append(table.Right, i)
	}
	table.Row(heading...)
	var notes string
	concerned := false
	for i, s := range status {
		name := shortName(o.queues, o.queues[i])
		row := []string{name}
		for _, state := range states {
			row = append(row, s.count(state))
		}
		table.Row(append(row, s.wait(), prose.Number(s.LastMinute.Done), strconv.Itoa(len(s.Workers)), strings.Join(s.concerns(), ", "))...)
		concerned = concerned || len(s.concerns()) > 0
		if s.Error != nil {
			notes += plaintext.Line(name+": "+*s.Error) + "\n"
		}
		if slices.ContainsFunc(append(row[1:], s.wait()), isEstimate) && !strings.HasPrefix(notes, estimateFootnote) {
			notes = estimateFootnote + notes
		}
	}
	if concerned {
		notes += "`qgen doctor` says what is wrong, and how to mend it.\n"
	}
	return paragraphs(table.String(), notes)
}

func isEstimate(figure string) bool { return strings.HasPrefix(figure, "~") }

func (o *operation) queueDetail(s queueStatusJSON, keys string) string {
	var facts, counts, workers display.Table
	facts.Row("queue", fullName(o.queue))
	if s.Paused {
		facts.Row("paused", prose.Moment(*s.PausedAt, o.now)+"; `qgen resume "+o.word(o.queue)+"` ends that")
	}
	facts.Row("wait", s.wait())
	facts.Row("last minute", fmt.Sprintf("%s done, %s retried, %s failed",
		prose.Number(s.LastMinute.Done), prose.Number(s.LastMinute.Retried), prose.Number(s.LastMinute.Failed)))
	facts.Row("size", prose.Bytes(s.Bytes))
	label := "options"
	for _, name := range slices.Sorted(maps.Keys(o.queue.Options)) {
		facts.Row(label, name+" = "+o.queue.Options[name])
		label = ""
	}
	var heading, row []string
	for i, state := range admin.States() {
		heading, row, counts.Right = append(heading, strings.ToUpper(string(state))), append(row, s.count(state)), append(counts.Right, i)
	}
	counts.Row(heading...)
	counts.Row(row...)
	if len(s.Workers) == 0 {
		workers.Row("No worker is serving this queue.")
	} else {
		workers.Row("WORKER", "PID", "STARTED", "RUNNING", "NOTIFICATIONS")
	}
	for _, w := range s.Workers {
		stopped := ""
		if w.Stopped != nil {
			stopped = "stopped leasing: " + *w.Stopped
		}
		workers.Row(w.Host, strconv.Itoa(w.PID), prose.Relative(w.StartedAt, o.now), fmt.Sprintf("%d of %d", w.Running, w.Concurrency), w.Notifications, stopped)
	}
	var notes string
	if slices.ContainsFunc(append(row, s.wait()), isEstimate) {
		notes = estimateFootnote
	}
	for _, p := range s.Problems {
		notes += plaintext.Line(p.Label+": "+p.Why) + "\n"
	}
	if len(s.Problems) > 0 {
		notes += "`qgen doctor` says what is wrong, and how to mend it.\n"
	}
	return paragraphs(facts.String(), counts.String(), keys, limitTable(s.limits), workers.String(), notes)
}

// paragraphs puts a blank line between the blocks of lines that are not empty.
func paragraphs(blocks ...string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(b string) bool { return b == "" }), "\n")
}
