package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate/step"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// reconcile checks that the migrations folder holds what the record says, no
// more and no less, and carries out Redo and Reformat.
func reconcile(in Input, old *record, out *Output) error {
	var refusals diag.List
	recorded := map[string]migration{}
	for _, m := range old.Migrations {
		recorded[m.Name] = m
	}
	reformat := in.Format != old.Format
	redone := false
	for _, file := range slices.Sorted(maps.Keys(in.Existing)) {
		if !step.IsMigration(file) {
			continue
		}
		pos, content := in.filePos(file), in.Existing[file]
		s, err := step.Parse(file, content)
		m, known := recorded[stem(file)]
		known = known && file == fileName(m.Name, old.Format)
		if known {
			delete(recorded, m.Name)
		}
		switch {
		case conflictMarker.Match(content), known && err == nil && s.Checksum != m.Checksum:
			refusals.Addf(pos, "two branches each added a migration of this name; take it from the branch that is deployed, and also %s",
				in.mergeFix())
		case known && err != nil:
			refusals.Addf(pos, "%v", step.ErrEdited)
		case err != nil:
			refusals.Addf(pos, "%v", err)
		case known && reformat:
			out.Remove = append(out.Remove, file)
			out.New[fileName(m.Name, in.Format)] = wrap(s, in.Format)
		case known:
		case in.Confirm.Redo:
			redone = true
			out.Remove = append(out.Remove, file)
			out.Notes = append(out.Notes, fmt.Sprintf("%s is withdrawn; a database that applied it has to be created again", pos))
		case in.Record == nil:
			refusals.Addf(in.recordPos(), "the record of the last schema is missing, but %s holds migrations; "+
				"restore it from version control, or start again with --redo if no database has to be kept", in.filePos(""))
		default:
			refusals.Addf(pos, "this migration is not in the record, as when two branches each added one; %s", in.mergeFix())
		}
	}
	for name := range recorded {
		refusals.Addf(in.filePos(fileName(name, old.Format)), "this migration is missing; restore it from version control")
	}
	switch pos := in.recordPos(); {
	case reformat && !in.Confirm.Reformat:
		refusals.Addf(pos, "the migrations are written for %s, not %s; set the format back, or convert them with --reformat",
			old.Format, in.Format)
	case !reformat && in.Confirm.Reformat:
		refusals.Addf(pos, "--reformat matches nothing: the migrations are already written for %s; change the format in qgen.yaml first", in.Format)
	case in.Confirm.Redo && !redone && len(refusals) == 0:
		refusals.Addf(pos, "--redo matches nothing: every migration is in the record; leave the flag out")
	}
	return refusals.Err()
}

func (in Input) mergeFix() string {
	return fmt.Sprintf("take %s from the branch that is deployed, then run `qgen generate --redo` "+
		"to write the other branch's migration again", in.recordPos())
}

func fileName(name string, format project.Format) string {
	if format == project.GolangMigrate {
		return name + ".up.sql"
	}
	return name + ".sql"
}

// stem undoes fileName. The names that qgen chooses have no dot.
func stem(file string) string {
	name, _, _ := strings.Cut(file, ".")
	return name
}

// wrap adds a tool's directives to a step.
func wrap(s step.Step, format project.Format) []byte {
	switch {
	case format != project.Goose:
		return []byte(s.SQL)
	case s.Index != "":
		return []byte("-- +goose NO TRANSACTION\n-- +goose Up\n" + s.SQL)
	default:
		return []byte("-- +goose Up\n-- +goose StatementBegin\n" + s.SQL + "-- +goose StatementEnd\n")
	}
}
