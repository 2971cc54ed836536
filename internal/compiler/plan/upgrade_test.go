package plan_test

import (
	"maps"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func upgrade(t *testing.T, p *plantest.Project, control []string, relayout func([]storage.Table) []storage.Table) {
	t.Helper()
	out, err := plan.NextVersion(plan.Input{Schema: p.Schema, Record: p.Record, Existing: p.Files}, control, relayout)
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(p.Files, out.New)
	p.Record = out.Record
}

func TestProjectsShareControlUpgrades(t *testing.T) {
	pool := pgtest.Pool(t)
	var all errgroup.Group
	var projects []*plantest.Project
	for _, namespace := range []string{"billing", "mail", "search", "shop"} {
		p := plantest.New(t, project.Native)
		p.Namespace = namespace
		p.Generate(t, "CREATE TABLE "+namespace+".job (a integer);", plan.Confirmations{})
		if namespace != "shop" {
			// Without IF NOT EXISTS, it fails if it runs twice.
			upgrade(t, p, []string{"CREATE TABLE qgen.later (a integer);"}, func(same []storage.Table) []storage.Table { return same })
		}
		projects = append(projects, p)
	}
	for _, p := range projects {
		all.Go(func() error { return migrate.Up(t.Context(), pool, p.Namespace, p.FS(), migrate.Options{}) })
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	plantest.Expect(t, pool, "SELECT count(*)::text FROM qgen.later", "0")
	plantest.Expect(t, pool, "SELECT concat_ws(' ', namespace, oldest_version, version) FROM qgen.queues ORDER BY 1",
		"billing 1 2", "mail 1 2", "search 1 2", "shop 1 1")
}

func TestLayoutChangesAreMigrated(t *testing.T) {
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, job)
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.job VALUES (7)")
	upgrade(t, p, nil, func(tables []storage.Table) []storage.Table {
		main := &tables[0]
		main.Columns = append(main.Columns, storage.Column{Name: "q_rank", Type: "smallint", NotNull: true, Default: "1", Own: true})
		main.Indexes[0].Keys = "q_rank, " + main.Indexes[0].Keys
		main.Indexes = append(main.Indexes, storage.Index{Suffix: "_q_once", Unique: true, Keys: "a"})
		main.Storage = map[string]string{"fillfactor": "70", "parallel_workers": "0"}
		return append(tables, storage.Table{
			Suffix: "_q_side", PrimaryKey: []string{"q_id"}, Columns: []storage.Column{{Name: "q_id", Type: storage.Serial, Own: true}},
		})
	})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT indexdef FROM pg_indexes WHERE schemaname = 'queue' ORDER BY indexname",
		"CREATE INDEX job_q_due ON queue.job USING btree (q_rank, q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state)",
		"CREATE INDEX job_q_failed ON queue.job USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]))",
		"CREATE UNIQUE INDEX job_q_once ON queue.job USING btree (a)",
		"CREATE UNIQUE INDEX job_q_pkey ON queue.job USING btree (q_id)",
		"CREATE UNIQUE INDEX job_q_side_q_pkey ON queue.job_q_side USING btree (q_id)")
	plantest.Expect(t, pool, "SELECT unnest(reloptions) FROM pg_class WHERE relname = 'job' ORDER BY 1", "fillfactor=70", "parallel_workers=0")
	plantest.Expect(t, pool, "SELECT oldest_version::text FROM qgen.queues", "1")

	// Going back takes away what running workers use.
	const task = "CREATE TABLE queue.task (a integer);"
	confirm := plan.Confirmations{Renames: []string{"job=task"}}
	_, err := p.Try(t, task, confirm)
	plantest.Refused(t, err, "need column q_rank", "need table task_q_side", "--allow-breaking task")
	confirm.Breaking = []string{"task"}
	p.Generate(t, task, confirm)
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
	plantest.Expect(t, pool, "SELECT a::text FROM queue.task", "7")
}

func TestBreakingOption(t *testing.T) {
	t.Parallel()
	const changed = "CREATE TABLE queue.job (a integer) WITH (delivery = 'transactional');"
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, job)
	p.Migrate(t, pool)
	_, err := p.Try(t, changed, plan.Confirmations{})
	plantest.Refused(t, err, "under the old promise", "--allow-breaking job:delivery")
	p.Generate(t, changed, plan.Confirmations{Breaking: []string{"job:delivery"}})

	// Though there is no DDL, a lease that is under way has to end first.
	lease := plantest.Hold(t, pool, "SELECT FROM queue.job FOR UPDATE")
	err = migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Patience: 1})
	plantest.Refused(t, err, "another transaction is using queue.job")
	plantest.Exec(t, lease, "ROLLBACK")
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT oldest_version::text FROM qgen.queues", "2")
}
