package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/qgen-go/qgen/internal/cli/scaffold"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// nextSteps takes the project's folder as an argument, the commands that migrate, and the project's import path.
const nextSteps = `
1. Keep the queue greet or put your own in its place, and generate. This adds what the new package imports to go.mod.

     qgen generate%s

2. Apply the migration to the database in DATABASE_URL.%s

3. Enqueue messages and handle them in your own program, with its pool from pgxpool.

     import (
         "github.com/qgen-go/qgen/framework"
         "%s/gen"
     )

     if _, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "world"}); err != nil {
         return err
     }
     greet := gen.GreetHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Greet]) error {
         fmt.Println("hello,", job.Message.Name)
         return nil
     })
     worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greet}, framework.Config{})
     if err != nil {
         return err
     }
     return worker.Run(ctx) // until ctx ends
`

func initBare(out io.Writer, dir string, format project.Format) error {
	bare, err := scaffold.InitBare(dir, format)
	if err != nil {
		return err
	}
	for _, note := range bare.Notes {
		fmt.Fprintln(out, plaintext.Line(note))
	}
	fmt.Fprintf(out, "Wrote %s and %s. Next:\n", plaintext.Line(shortPath(bare.Files[0])), plaintext.Line(shortPath(bare.Files[1])))
	argument := ""
	if dir := shortPath(bare.Dir); dir != "." {
		argument = " " + plaintext.Line(shellWord(dir))
	}
	_, err = fmt.Fprintf(out, nextSteps, argument, strings.Join(migrateStep(bare, argument), "\n     "), bare.ImportPath)
	return err
}

// migrateStep is the end of a sentence, and then the commands.
func migrateStep(bare scaffold.Bare, argument string) []string {
	const apart = " Keep qgen's files in their own folder, with a version table of their own.\n"
	folder := plaintext.Line(shellWord(shortPath(filepath.Join(bare.Dir, "gen", "migrations"))))
	switch bare.Format {
	case project.Goose:
		goose := "goose"
		if bare.GoTool {
			goose = "go tool goose"
		}
		// goose misreads a driver and a URL among its arguments where the application's .env sets these.
		return []string{apart, `GOOSE_DRIVER=postgres GOOSE_DBSTRING="$DATABASE_URL" ` + goose + " -dir " + folder + " -table qgen_goose up"}
	case project.GolangMigrate:
		return []string{
			apart, `case "$DATABASE_URL" in *\?*) url="$DATABASE_URL&" ;; *) url="$DATABASE_URL?" ;; esac`,
			"migrate -path " + folder + ` -database "${url}x-migrations-table=qgen_migrate" up`,
		}
	default:
		return []string{"\n", "qgen migrate" + argument}
	}
}
