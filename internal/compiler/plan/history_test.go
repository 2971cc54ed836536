package plan_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

const (
	job   = "CREATE TABLE queue.job (a integer);"
	left  = "CREATE TABLE queue.left_job (a integer);"
	right = "CREATE TABLE queue.right_job (a integer);"
	first = "0001_create_queues.sql"
)

func TestDamagedHistoryIsRefused(t *testing.T) {
	replace := func(text []byte, from, to string) []byte { return bytes.Replace(text, []byte(from), []byte(to), 1) }
	for want, damage := range map[string]func(*plantest.Project){
		"was edited after it was generated": func(p *plantest.Project) { p.Files[first] = replace(p.Files[first], "fillfactor = ", "fillfactor = 1") },
		"this migration is missing":         func(p *plantest.Project) { delete(p.Files, first) },
		"qgen did not write this file":      func(p *plantest.Project) { p.Files["0002_mine.sql"] = []byte("SELECT 1;") },
		"last schema is missing":            func(p *plantest.Project) { p.Record = nil },
		"cannot be read":                    func(p *plantest.Project) { p.Record = p.Record[:100] },
		"not a complete record":             func(p *plantest.Project) { p.Record = []byte("{}") },
		"a newer qgen wrote this":           func(p *plantest.Project) { p.Record = []byte(`{"record_version": 99, "queues": 1}`) },
		"upgrade qgen":                      func(p *plantest.Project) { p.Record = replace(p.Record, `"control_version": `, `"control_version": 9`) },
		`changed from "jobs" to "queue"`:    func(p *plantest.Project) { p.Record = replace(p.Record, `"queue"`, `"jobs"`) },
		"convert them with --reformat":      func(p *plantest.Project) { p.Format = project.Goose },
		"qgen generate --redo":              func(p *plantest.Project) { p.Record = replace(p.Record, "\n", "\n<<<<<<< HEAD\n") },
		"a migration of this name":          func(p *plantest.Project) { p.Files[first] = plantest.New(t, project.Native, left).Files[first] },
	} {
		p := plantest.New(t, project.Native, job)
		damage(p)
		_, err := p.Try(t, job, plan.Confirmations{})
		plantest.Refused(t, err, want)
	}
}

func TestNeedlessFlagsAreRefused(t *testing.T) {
	p := plantest.New(t, project.Native, job)
	_, err := p.Try(t, job, plan.Confirmations{Redo: true})
	plantest.Refused(t, err, "--redo matches nothing")
	_, err = p.Try(t, job, plan.Confirmations{Reformat: true})
	plantest.Refused(t, err, "--reformat matches nothing")
}

func TestCheckoutOnWindowsIsNoEdit(t *testing.T) {
	windows := func(text []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")) }
	pool, p := pgtest.Pool(t), plantest.New(t, project.Goose, job)
	p.Migrate(t, pool)
	record, file := p.Record, p.File(t, 1)
	p.Record, p.Files[file], p.Files[".gitkeep"] = windows(p.Record), windows(p.Files[file]), nil
	if out := p.Generate(t, job, plan.Confirmations{}); len(out.New) > 0 || !bytes.Equal(out.Record, record) {
		t.Errorf("got %d files and the record %s", len(out.New), out.Record)
	}
	p.Migrate(t, pool)
}

func TestRedoAfterMerge(t *testing.T) {
	base := plantest.New(t, project.Native, job)
	deployed, local := base.Branch(), base.Branch()
	deployed.Generate(t, job+left, plan.Confirmations{})
	local.Generate(t, job+right, plan.Confirmations{})
	production, laptop := pgtest.Pool(t), pgtest.Pool(t)
	deployed.Migrate(t, production)
	local.Migrate(t, laptop)

	merged := deployed.Branch()
	maps.Copy(merged.Files, local.Files)
	err := migrate.Up(t.Context(), production, "queue", merged.FS(), migrate.Options{})
	plantest.Refused(t, err, deployed.File(t, 2), local.File(t, 2), "have the same number", "--redo")
	_, err = merged.Try(t, job+left+right, plan.Confirmations{})
	plantest.Refused(t, err, local.File(t, 2)+": this migration is not in the record", "--redo")

	merged.Generate(t, job+left+right, plan.Confirmations{Redo: true})
	want := []string{first, deployed.File(t, 2), merged.File(t, 3)}
	if got := slices.Sorted(maps.Keys(merged.Files)); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	merged.Migrate(t, production)
	merged.CheckFresh(t, production)
	err = migrate.Up(t.Context(), laptop, "queue", merged.FS(), migrate.Options{})
	plantest.Refused(t, err, "is not the migration 2 that this database applied", "create the database again")
	// The file refuses by itself too, for tools that do not compare checksums.
	_, err = laptop.Exec(t.Context(), string(merged.Files[want[2]]))
	plantest.Refused(t, err, "migration 3 does not follow the last one applied")
}

func TestRevertedMigrationKeepsItsVersionToItself(t *testing.T) {
	version := func(p *plantest.Project) string { return strings.Split(p.File(t, 2), "_")[0] }
	applied, reverted := plantest.New(t, project.Native, job, job+left), plantest.New(t, project.Native, job, job+right)
	if version(applied) == version(reverted) {
		t.Errorf("two migrations have the version %s", version(applied))
	}
	if again := plantest.New(t, project.Native, job, job+left); version(again) != version(applied) {
		t.Errorf("one migration has the versions %s and %s", version(applied), version(again))
	}
	pool := pgtest.Pool(t)
	applied.Migrate(t, pool)
	plantest.Refused(t, migrate.Up(t.Context(), pool, "queue", reverted.FS(), migrate.Options{}), "was reverted", "--redo")
}

func TestOlderGeneratorIsShutOutOnlyByLongVersions(t *testing.T) {
	for want, generations := range map[string][]string{"1": {job, job}, "2": {job, job + left, job + left}} {
		if p := plantest.New(t, project.Native, generations...); !bytes.Contains(p.Record, []byte(`"record_version": `+want)) {
			t.Errorf("want version %s, got %.40s", want, p.Record)
		}
	}
}

func TestReformatKeepsChecksums(t *testing.T) {
	const retained = "CREATE TABLE queue.job (a integer) WITH (retain = '1h');"
	pool, p := pgtest.Pool(t), plantest.New(t, project.Goose, job, retained)
	p.Migrate(t, pool)
	for _, format := range []project.Format{project.Native, project.GolangMigrate, project.Goose} {
		p.Format = format
		p.Generate(t, retained, plan.Confirmations{Reformat: true})
		want := plantest.New(t, format, job, retained)
		if format == project.Native { // a conversion keeps each version, also the first
			want.Files[p.File(t, 1)] = want.Files[first]
			delete(want.Files, first)
		}
		if !maps.EqualFunc(p.Files, want.Files, bytes.Equal) {
			t.Errorf("the files converted for %s differ from those written for it", format)
		}
		p.Migrate(t, pool)
	}
}

func TestRecreatedQueueShutsOutOldCode(t *testing.T) {
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, job+left)
	p.Generate(t, left, plan.Confirmations{Breaking: []string{"job"}})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT name FROM qgen.queues", "left_job")
	p.Generate(t, job+left, plan.Confirmations{})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT oldest_version::text FROM qgen.queues WHERE name = 'job'", "3")
}
