//go:build linux

package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	project "github.com/qgen-go/qgen/internal/testing/fixture/faults"
)

// branch is the project as a developer goes on changing it, ahead of the workers' code.
type branch struct {
	declarations string
	record       []byte
	migrations   map[string][]byte
}

func openBranch() (*branch, error) {
	declarations, err := project.Files.ReadFile("schema/queues.sql")
	if err != nil {
		return nil, err
	}
	b := &branch{declarations: string(declarations), migrations: map[string][]byte{}}
	if b.record, err = project.Files.ReadFile("gen/schema.json"); err != nil {
		return nil, err
	}
	names, err := fs.Glob(project.Files, "gen/migrations/*")
	for _, name := range names {
		if b.migrations[strings.TrimPrefix(name, "gen/migrations/")], err = project.Files.ReadFile(name); err != nil {
			break
		}
	}
	return b, err
}

// apply brings a database up to the branch.
func (b *branch) apply(ctx context.Context, url string) error {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	files := fstest.MapFS{}
	for name, content := range b.migrations {
		files[name] = &fstest.MapFile{Data: content}
	}
	return migrate.Up(ctx, pool, "queue", files, migrate.Options{})
}

// migrate adds a column to every queue, which locks them all. The first time it also builds an index.
func (r *run) migrate(ctx context.Context, _ *verdict.Fault) error {
	b := r.branch
	b.declarations = strings.ReplaceAll(b.declarations, ", ms integer", fmt.Sprintf(", added_%d text, ms integer", len(b.migrations)))
	b.declarations = strings.Replace(b.declarations, "concurrency = 200)", "concurrency = 200, retain = '1h')", 1)
	schema, err := check.SQL("queue", b.declarations)
	if err != nil {
		return err
	}
	out, err := plan.Next(plan.Input{Schema: schema, Record: b.record, Existing: b.migrations})
	if err != nil {
		return err
	}
	b.record = out.Record
	maps.Copy(b.migrations, out.New)
	return b.apply(ctx, r.cluster.primary.URL())
}
