package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func migrateCommand() *cobra.Command {
	var (
		options migrate.Options
		status  bool
		url     string
	)
	cmd := &cobra.Command{
		Use:   "migrate [DIR]",
		Short: "Apply the generated migrations",
		Long: `Apply the migrations that the database lacks. It is safe to run beside live
traffic and other migrators, and to run again after it was killed.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := project.Load(folderArg(args))
			if err != nil {
				return err
			}
			ctx, out := cmd.Context(), cmd.OutOrStdout()
			pool, err := openDatabase(ctx, cmp.Or(url, os.Getenv("DATABASE_URL")))
			if err != nil {
				return err
			}
			defer pool.Close()
			files := os.DirFS(filepath.Join(p.Dir, filepath.FromSlash(p.Migrations)))
			if status {
				return printStatus(ctx, out, pool, p.Namespace, files)
			}
			quiet := true
			options.Log = func(line string) {
				quiet = false
				fmt.Fprintln(out, plaintext.Lines(line))
			}
			if err := migrate.Up(ctx, pool, p.Namespace, files, options); err != nil {
				return err
			}
			if !quiet {
				return nil
			}
			// On standard error, so that a dry run prints only SQL.
			all, err := migrate.Status(ctx, pool, p.Namespace, files)
			if err == nil && all[len(all)-1].Name == "" {
				cmd.PrintErrf("the database is ahead of these migrations; if that is not from newer code, another project uses the namespace %s, "+
					"or a migration was reverted: then restore it with schema.json, and run `qgen generate` to undo it with a new one\n", p.Namespace)
			} else if err == nil {
				cmd.PrintErrln("the database is up to date")
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.DryRun, "dry-run", false, "print the SQL of the pending migrations, and apply none")
	flags.BoolVar(&status, "status", false, "list the migrations and when each was applied")
	flags.BoolVar(&options.Force, "force", false, "drop a queue even if it still holds messages")
	flags.BoolVar(&options.Adopt, "adopt", false, "in a copied or restored database, first work out from the tables which migrations it has")
	// The variable is not the flag's default, which the help would print.
	flags.StringVar(&url, "database-url", "", "the database's `URL` (default $DATABASE_URL)")
	cmd.MarkFlagsMutuallyExclusive("status", "dry-run", "adopt")
	cmd.MarkFlagsMutuallyExclusive("status", "force")
	return cmd
}

func printStatus(ctx context.Context, out io.Writer, pool *pgxpool.Pool, namespace string, files fs.FS) error {
	migrations, err := migrate.Status(ctx, pool, namespace, files)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, m := range migrations {
		state := "pending"
		if !m.AppliedAt.IsZero() {
			state = "applied " + m.AppliedAt.Format(time.RFC3339)
		}
		name := cmp.Or(m.Name, fmt.Sprintf("%04d (newer than these files)", m.Number))
		fmt.Fprintf(table, "%s\t%s\n", plaintext.Line(name), state)
	}
	return table.Flush()
}
