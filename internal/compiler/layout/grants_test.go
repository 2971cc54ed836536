package layout_test

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// newRole returns a role with no privileges, and a pool that acts as it.
func newRole(t *testing.T, admin *pgxpool.Pool) (string, *pgxpool.Pool) {
	name := "qgen test " + rand.Text()
	role := sqltext.Name(name)
	plantest.Exec(t, admin, "CREATE ROLE "+role+"; GRANT "+role+" TO CURRENT_USER")
	t.Cleanup(func() {
		if _, err := admin.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role); err != nil {
			t.Error(err)
		}
	})
	return name, pgtest.Connect(t, admin.Config().ConnString(), func(c *pgxpool.Config) {
		c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SET ROLE "+role)
			return err
		}
	})
}

func TestGrants(t *testing.T) {
	const declaration = "CREATE TYPE queue.tone AS ENUM ('plain'); CREATE TABLE queue.job (tone queue.tone);"
	admin, p := pgtest.Pool(t), plantest.New(t, project.Native, declaration)
	p.Migrate(t, admin)
	producerRole, producer := newRole(t, admin)
	workerRole, worker := newRole(t, admin)
	plantest.Exec(t, admin, layout.ProducerGrants(p.Schema, producerRole)+layout.WorkerGrants(p.Schema, workerRole))

	// The grants outlast a new column.
	p.Generate(t, strings.Replace(declaration, "tone);", "tone, note text);", 1), plan.Confirmations{})
	p.Migrate(t, admin)

	plantest.Expect(t, producer, "INSERT INTO queue.job (tone, note, q_due_at) VALUES ('plain', 'hi', now()) RETURNING q_id::text", "1")
	plantest.Exec(t, producer, "SELECT pg_notify('queue', 'job')")
	p.Migrate(t, worker) // with nothing pending
	plantest.Expect(t, worker, "SELECT name FROM qgen.queues", "job")
	plantest.Expect(t, worker, `WITH c AS (SELECT ctid FROM queue.job FOR UPDATE SKIP LOCKED)
		UPDATE queue.job SET q_state = 'done', q_due_at = now(), q_leased_until = now(), q_token = 1, q_attempt = 1,
			q_lapses = 1, q_finished_at = now(), q_errors = '[]'
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM c)) RETURNING note`, "hi")
	plantest.Expect(t, worker, "DELETE FROM queue.job RETURNING q_id::text", "1")

	for pool, statements := range map[*pgxpool.Pool][]string{
		producer: {"SELECT note FROM queue.job", "UPDATE queue.job SET q_token = 1", "DELETE FROM queue.job"},
		worker:   {"INSERT INTO queue.job DEFAULT VALUES", "UPDATE queue.job SET note = ''", "DELETE FROM qgen.queues"},
	} {
		for _, sql := range statements {
			_, err := pool.Exec(t.Context(), sql)
			plantest.Refused(t, err, "42501")
		}
	}
}

func TestGrantsFollowOptions(t *testing.T) {
	const application = `CREATE SCHEMA crm; CREATE TABLE crm.consents (id bigint); CREATE TABLE crm.salaries (id bigint);
		CREATE SCHEMA rules; CREATE FUNCTION rules.open() RETURNS boolean LANGUAGE sql AS 'SELECT true';`
	admin, p := pgtest.Pool(t), plantest.New(t, project.Native, application+`
		CREATE TABLE queue.job (id bigint) WITH (delivery = 'at_most_once', rate = '1/s', global_concurrency = 1,
			cancel_unless = 'rules.open() AND id IN (SELECT c.id FROM crm.consents c)');`)
	plantest.Exec(t, admin, application+"INSERT INTO crm.consents VALUES (1)")
	p.Migrate(t, admin)
	producerRole, producer := newRole(t, admin)
	workerRole, worker := newRole(t, admin)
	plantest.Exec(t, admin, layout.ProducerGrants(p.Schema, producerRole)+layout.WorkerGrants(p.Schema, workerRole))

	plantest.Exec(t, producer, "INSERT INTO queue.job VALUES (1), (2)")
	plantest.Expect(t, worker, "UPDATE queue.job SET q_claimed = true WHERE "+p.Schema.Queues[0].Options.CancelUnless+" RETURNING id::text", "1")
	for _, pool := range []*pgxpool.Pool{producer, worker} {
		plantest.Expect(t, pool, `INSERT INTO qgen.rates (namespace, name) VALUES ('queue', 'job')
			ON CONFLICT (namespace, name) DO UPDATE SET per_second = 2 RETURNING name`, "job")
	}
	plantest.Exec(t, worker, `INSERT INTO qgen.slots (namespace, name, worker, granted, wanted, expires_at) VALUES ('queue', 'job', 1, 1, 1, now());
		UPDATE qgen.slots SET granted = wanted; DELETE FROM qgen.slots`)

	for pool, statements := range map[*pgxpool.Pool][]string{
		producer: {"SELECT FROM crm.consents", "SELECT FROM qgen.slots"},
		worker:   {"SELECT FROM crm.salaries", "DELETE FROM crm.consents", "DELETE FROM qgen.rates"},
	} {
		for _, sql := range statements {
			_, err := pool.Exec(t.Context(), sql)
			plantest.Refused(t, err, "42501")
		}
	}
}

func TestOwnerOfBothSchemasCanMigrate(t *testing.T) {
	admin := pgtest.Pool(t)
	name, owner := newRole(t, admin)
	plantest.Exec(t, admin, "CREATE SCHEMA qgen AUTHORIZATION "+sqltext.Name(name)+"; CREATE SCHEMA queue AUTHORIZATION "+sqltext.Name(name))
	p := plantest.New(t, project.Native, "CREATE TABLE queue.job (a integer);", "CREATE TABLE queue.job (a integer) WITH (retain = '1h');")
	p.Migrate(t, owner)
	p.CheckFresh(t, admin)
}

func TestGrantsFollowFlow(t *testing.T) {
	const declaration = `CREATE TYPE queue.receipt AS ("Their ID" text);
		CREATE TABLE queue.job (account bigint PRIMARY KEY, secret text)
			WITH (key = 'account', key_rate = '1/s', ordered = true, result = 'receipt', on_finish = 'sent');
		CREATE TABLE queue.sent (account bigint UNIQUE);
		CREATE TABLE queue.tick () WITH (cron = '@daily');
		CREATE TABLE queue.reindex (id bigint PRIMARY KEY, body text) WITH (on_duplicate = 'replace');`
	admin, p := pgtest.Pool(t), plantest.New(t, project.Native, declaration)
	p.Migrate(t, admin)
	producerRole, producer := newRole(t, admin)
	workerRole, worker := newRole(t, admin)
	plantest.Exec(t, admin, layout.ProducerGrants(p.Schema, producerRole)+layout.WorkerGrants(p.Schema, workerRole))

	const live = " WHERE q_state IN ('queued', 'unknown') "
	plantest.Expect(t, producer, "INSERT INTO queue.job VALUES (1), (1) ON CONFLICT (account)"+live+"DO NOTHING RETURNING q_id::text", "1")
	plantest.Exec(t, producer, "INSERT INTO queue.reindex VALUES (1, 'a') ON CONFLICT (id)"+live+"DO UPDATE SET body = excluded.body, q_replaced = true")
	plantest.Exec(t, producer, "UPDATE queue.job SET q_due_at = least(q_due_at, now()), q_deferred = false WHERE q_key = 1 AND q_deferred AND q_token IS NULL")
	plantest.Exec(t, worker, `UPDATE queue.job SET q_stage = 3, q_state = 'done', "q_result_Their ID" = 'x';
		INSERT INTO queue.sent VALUES (1) ON CONFLICT (account)`+live+`DO NOTHING;
		INSERT INTO queue.tick (q_scheduled_at) VALUES (now()); DELETE FROM qgen.key_rates`)
	plantest.Expect(t, producer, `SELECT concat(q_state, q_errors, q_attempt, "q_result_Their ID") FROM queue.job WHERE q_id = 1`, "done0x")
	for _, pool := range []*pgxpool.Pool{producer, worker} {
		plantest.Exec(t, pool, `INSERT INTO qgen.schedules VALUES ('queue', 'tick', 'a', '@daily', 'UTC', '{}', now(), 1);
			UPDATE qgen.schedules SET version = version + 1; DELETE FROM qgen.schedules;
			INSERT INTO qgen.key_rates (namespace, name, key) VALUES ('queue', 'job', 1) ON CONFLICT (namespace, name, key) DO UPDATE SET per_second = 2`)
	}
	for pool, statements := range map[*pgxpool.Pool][]string{
		producer: {"SELECT secret FROM queue.job", "UPDATE queue.job SET q_stage = 2", "SELECT FROM qgen.groups"},
		worker:   {"INSERT INTO queue.job VALUES (2)", "INSERT INTO queue.reindex VALUES (2)", "SELECT FROM qgen.groups"},
	} {
		for _, sql := range statements {
			_, err := pool.Exec(t.Context(), sql)
			plantest.Refused(t, err, "42501")
		}
	}

	p.Generate(t, declaration+"CREATE TABLE queue.part () WITH (groups = true);", plan.Confirmations{})
	p.Migrate(t, admin)
	plantest.Exec(t, admin, layout.ProducerGrants(p.Schema, producerRole)+layout.WorkerGrants(p.Schema, workerRole))
	plantest.Exec(t, producer, `INSERT INTO qgen.groups (namespace, name) VALUES ('queue', 'part');
		INSERT INTO queue.part (q_group) VALUES (qgen.join_group('queue', 'part', 1));
		UPDATE qgen.groups SET then_queue = 'reindex', then_message = '{}'`)
	plantest.Expect(t, producer, "SELECT q_state::text FROM queue.part WHERE q_group = 1", "queued")
	plantest.Exec(t, worker, "DELETE FROM qgen.groups; INSERT INTO queue.reindex VALUES (2)")
}
