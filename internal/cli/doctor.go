package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/ops/doctor"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what harms the queues, and how to mend it",
		Long: `Look for queues that are paused, locked, stalled or without a worker, workers
that have stopped leasing, blocked keys, dead and unknown messages, stuck
transactions, old snapshots, tables that vacuum does not keep up with, pending
migrations, and notifications that do not arrive. In a project's folder, its
migrations are compared too.

It changes nothing. The exit code is 1 if something does harm.`,
		Args:              takes(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	age := cmd.Flags().Duration("snapshot-age", 5*time.Minute, "take a snapshot for old after this `DURATION`")
	return operate(cmd, func(ctx context.Context, o *operation) error {
		if *age <= 0 {
			return usageError(cmd, errors.New("--snapshot-age must be more than zero, as in 90s"))
		}
		options := doctor.Options{Word: o.word, SnapshotAge: *age}
		if p, err := project.Load("."); err == nil {
			// Any module with a folder named schema loads as a project.
			folder := filepath.Join(p.Dir, filepath.FromSlash(p.Migrations))
			if _, err := os.Stat(folder); err == nil {
				options.Namespace, options.Files = p.Namespace, os.DirFS(folder)
			}
		} else if mistakes, is := errors.AsType[diag.List](err); is {
			cmd.PrintErrf("this project's migrations are not compared, as its settings have mistakes:\n%s\n", mistakes.Error())
		}
		findings, err := doctor.Examine(ctx, o.pool, o.queues, options)
		if err != nil {
			return err
		}
		out := diagnosisJSON{Healthy: len(findings) == 0 || !findings[0].Harms, Findings: []findingJSON{}}
		for _, f := range findings {
			found := findingJSON{Check: string(f.Check), Harms: f.Harms, Summary: f.Summary, Details: append([]string{}, f.Details...), Cause: f.Cause, Fix: f.Fix}
			if f.Queue != nil {
				found.Namespace, found.Queue = &f.Queue.Namespace, &f.Queue.Name
			}
			out.Findings = append(out.Findings, found)
		}
		if err := o.answer(out, o.diagnosis(findings)); err != nil || out.Healthy {
			return err
		}
		return exitCode(1)
	})
}

func (o *operation) diagnosis(findings []doctor.Finding) string {
	var blocks []string
	var harms int64
	for _, f := range findings {
		title := "note: "
		if f.Harms {
			title = "HARM: "
			harms++
		}
		if f.Queue != nil {
			title += shortName(o.queues, f.Queue) + ": "
		}
		lines := []string{title + f.Summary}
		for _, detail := range f.Details {
			lines = append(lines, "    "+detail)
		}
		lines = append(lines, "  cause: "+f.Cause, "  fix:   "+f.Fix)
		for i, line := range lines {
			lines[i] = plaintext.Line(line) + "\n"
		}
		blocks = append(blocks, strings.Join(lines, ""))
	}
	found := "nothing that does harm"
	if harms > 0 {
		found = prose.Many(harms, "problem")
	}
	return paragraphs(append(blocks, fmt.Sprintf("Checked %s, and found %s.\n", prose.Many(int64(len(o.queues)), "queue"), found))...)
}
