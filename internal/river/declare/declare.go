// Package declare writes queue declarations for the River jobs in a program's source.
package declare

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/river/bridge"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Import is what a program's source says of its jobs.
type Import struct {
	Queues []*Queue
	Notes  diag.List // what was not carried over, of no one queue
}

// Queue is the declaration for one kind of job.
type Queue struct {
	Kind, Name string
	Notes      diag.List // what was not carried over
	File       string    // set by Write, relative to the project's folder
	Kept       bool      // it was declared already, or its file was there

	args    *types.TypeName
	columns []column
	unique  []string
	options []string
}

// Read finds the jobs in the packages that patterns name, as seen from dir.
func Read(ctx context.Context, dir string, patterns []string) (*Import, error) {
	src, err := loadSource(ctx, dir, patterns)
	if err != nil {
		return nil, err
	}
	im := &Import{}
	src.noteIgnored(&im.Notes)
	found := src.findUses(&im.Notes)
	uses := found.uses
	for _, args := range src.jobTypes(uses, &im.Notes) {
		kind, ok := src.kind(args)
		first := slices.IndexFunc(im.Queues, func(q *Queue) bool { return q.Kind == kind })
		switch {
		case !ok && uses[args] != nil:
			im.Notes.Addf(src.pos(args.Pos()), "%s has no queue, as its Kind does not just return a constant; declare one yourself", args.Name())
		case !ok:
		case first >= 0:
			im.Notes.Addf(src.pos(args.Pos()), "%s has the kind %q, as has %s, whose fields were taken; add any others", args.Name(), kind, im.Queues[first].args.Name())
		default:
			im.Queues = append(im.Queues, found.declare(args, kind))
		}
	}
	found.noteUnread(&im.Notes)
	if len(im.Queues) == 0 {
		return nil, errors.Join(im.Notes.Err(), fmt.Errorf("found no JobArgs types in %s; name the packages that declare them, as in ./...", strings.Join(patterns, " "))) //nolint:revive,staticcheck // the dots are a pattern
	}
	im.tellApart(src)
	return im, nil
}

// draft is a queue that is being worked out.
type draft struct {
	*Queue
	src        *source
	priorities bool
	extras     map[string]bool // the columns beside the arguments that it needs
}

func (d *draft) notef(at token.Pos, format string, args ...any) {
	d.Notes.Addf(d.src.pos(at), format, args...)
}

func (f *finder) declare(args *types.TypeName, kind string) *Queue {
	d := &draft{Queue: &Queue{Kind: kind, Name: bridge.Queue(kind), args: args}, src: f.source, extras: map[string]bool{}}
	d.readFields()
	if m := insertOptsMethod(args); m != nil {
		d.readInsertOpts(m)
		f.markRead(m.Origin())
	}
	u := f.uses[args]
	if u == nil {
		u = &use{}
		d.notef(args.Pos(), "%s has a Kind method, but these packages do not give it to River; delete its queue if it is not a job", args.Name())
	}
	for _, site := range f.optsGivenAs(u.opts) {
		d.readCallOpts(site.settings)
	}
	d.noteMethods(u)
	for _, field := range slices.Sorted(maps.Keys(u.reads)) {
		if advice := jobAdvice[field]; advice != "" {
			d.notef(u.reads[field], "under the adapter job.%s %s", field, advice)
		}
	}
	if d.priorities {
		d.options = append(d.options, "priorities = 4")
	}
	// River's 25 attempts span three weeks, and each has a minute.
	d.options = append(d.options, "backoff = '1s..4d'", "timeout = '1m'")
	for _, extra := range extraColumns {
		if d.extras[extra.name] || u.reads[extra.key].IsValid() {
			d.columns = append(d.columns, extra)
		}
	}
	return d.Queue
}

// extraColumns have the field of River's job as their key.
var extraColumns = []column{
	{key: "ID", name: bridge.ID, sqlType: "bigint", nullable: true},
	{key: "Tags", name: bridge.Tags, sqlType: "text[]", nullable: true},
	{key: "Metadata", name: bridge.Metadata, sqlType: "jsonb", nullable: true},
}

// tellApart numbers the queues that would share a name. None keeps it, or the mover would give that one the jobs of all.
func (im *Import) tellApart(src *source) {
	named := map[string][]*Queue{}
	for _, q := range im.Queues {
		named[bridge.Fold(q.Name)] = append(named[bridge.Fold(q.Name)], q)
	}
	for _, queues := range named {
		for i := 0; i < len(queues) && len(queues) > 1; i++ {
			q := queues[i]
			q.Name = fmt.Sprint(q.Name, "_", i+1)
			q.Notes.Addf(src.pos(q.args.Pos()), "another kind gives the same name, so its jobs move only with `qgen move river --kind %s=%s`", q.Kind, q.Name)
		}
	}
}

// Write adds a file for each queue that the project lacks. It replaces none.
func (im *Import) Write(p *project.Project) error {
	var declared []*model.Queue
	if schema, err := check.Project(p); err == nil {
		declared = schema.Queues
	}
	for _, q := range im.Queues {
		q.File = path.Join(p.Schema, q.Name+".sql")
		if i := slices.IndexFunc(declared, func(other *model.Queue) bool { return other.Name == q.Name }); i >= 0 {
			q.File, q.Kept = declared[i].Pos.File, true
			continue
		}
		err := create(filepath.Join(p.Dir, q.File), q.SQL(p.Namespace))
		if q.Kept = errors.Is(err, fs.ErrExist); q.Kept {
			q.Notes.Addf(diag.Pos{File: q.File}, "this file is in the way, and was left alone; if it does not declare %s, rename it and import again", q.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func create(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
