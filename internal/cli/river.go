package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/river/declare"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// from is a command whose subcommands name the other queue, of which River is the only one.
func from(name, short string, river *cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " river", Short: short, Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return usageError(river, fmt.Errorf("say where from, as in `%s river`", cmd.CommandPath()))
		},
	}
	cmd.AddCommand(river)
	return cmd
}

func importCommand() *cobra.Command {
	return from("import", "Declare queues for the jobs of a program that uses River", &cobra.Command{
		Use:   "river [PACKAGE...]",
		Short: "Declare a queue for each JobArgs type",
		Long: `Find the JobArgs types in the packages, ./... if none is named, and write a file
in schema/ for each. Columns follow the fields and their JSON tags, and options
the InsertOpts. It lists what it could not carry over, and replaces no file.`,
		Example: `  qgen import river ./...
  qgen generate`,
		RunE: importRiver,
	})
}

// sayWhileWaiting shows every so often that the command is alive, until stop is called.
func sayWhileWaiting(cmd *cobra.Command, doing string) (stop func()) {
	began, ticker, stopped := time.Now(), time.NewTicker(5*progressEvery), make(chan struct{})
	var speaker sync.WaitGroup
	speaker.Go(func() {
		for {
			select {
			case <-ticker.C:
				cmd.PrintErrf("%s, after %s\n", doing, time.Since(began).Round(time.Second))
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		speaker.Wait()
	}
}

func importRiver(cmd *cobra.Command, patterns []string) error {
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	p, err := project.Load(".")
	if err != nil && !errors.Is(err, project.ErrNone) {
		return err
	}
	cmd.PrintErrln(plaintext.Line("loading " + strings.Join(patterns, " ") + "; Go downloads and compiles what it has not cached, which can take minutes"))
	stop := sayWhileWaiting(cmd, "still loading")
	found, err := declare.Read(cmd.Context(), ".", patterns)
	stop()
	if err == nil && p == nil {
		if err = os.Mkdir("schema", 0o777); err == nil {
			p, err = project.Load(".")
		}
	}
	if err == nil {
		err = found.Write(p)
	}
	if err != nil {
		return err
	}
	out, notes := cmd.OutOrStdout(), found.Notes
	for _, q := range found.Queues {
		verb := "wrote"
		if q.Kept {
			verb = "kept"
		}
		fmt.Fprintln(out, plaintext.Line(fmt.Sprintf("%s %s, for the kind %q", verb, q.File, q.Kind)))
		for _, note := range q.Notes {
			notes = append(notes, diag.Diagnostic{Pos: note.Pos, Message: q.Name + ": " + note.Message})
		}
	}
	if len(notes) > 0 {
		fmt.Fprintf(out, "\nNot as in River:\n%v\n", notes.Err())
	}
	if _, err := check.Project(p); err != nil {
		fmt.Fprintln(out, "\nMend these before `qgen generate`:")
		return err
	}
	fmt.Fprintln(out, "\nRead the declarations, and then run `qgen generate`.")
	return nil
}
