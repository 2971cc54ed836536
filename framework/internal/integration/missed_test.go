package integration

import (
	"context"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// yearsAgo is the start of a year, by how long ago it is in $1.
const yearsAgo = "date_trunc('year', now(), 'UTC') - $1::integer * interval '1 year'"

func (r *rig) setTick(s framework.Schedule, n int64) error {
	return r.client.Tick.SetSchedule(r.Context(), s, gen.TickParams{N: &n})
}

func TestMissedInstantsAmongWorkers(t *testing.T) {
	r := newRig(t)
	for n, missed := range []framework.Missed{framework.MissedOnce, framework.MissedNone, framework.MissedEach(25), framework.MissedEach(99)} {
		r.Must(r.setTick(framework.Schedule{Name: missed.String(), Cron: "@yearly", Missed: missed}, int64(n+1)))
	}
	r.Exec("UPDATE qgen.schedules SET next_at = "+yearsAgo, 29)
	for range 3 {
		work(r, framework.Config{}, succeed[gen.Tick])
	}
	r.untilSQL("NOT EXISTS (SELECT FROM qgen.schedules WHERE next_at <= now())")
	// For each schedule: its messages, their instants, and the years from the first of those to this one.
	r.expect("1:1/1/0 3:25/25/24 4:30/30/29", `SELECT string_agg(line, ' ' ORDER BY line) FROM (
		SELECT format('%s:%s/%s/%s', n, count(*), count(DISTINCT q_scheduled_at), extract(year FROM age(now() + '1 day', min(q_scheduled_at) + '1 day'))) AS line
		FROM queue.tick WHERE n > 0 GROUP BY n) AS fired`)
	r.expect("0", "SELECT count(*) FROM queue.tick a JOIN queue.tick b ON a.n = b.n AND a.q_id < b.q_id AND a.q_scheduled_at > b.q_scheduled_at")
	r.untilLogged("schedule=none missed=none")
	r.untilLogged(`missed="each up to 25"`)
}

func (h handler[M]) HandlePulse(ctx context.Context, j *framework.Job[M]) error { return h(ctx, j) }

func TestDeclaredChoiceForMissedInstants(t *testing.T) {
	r := newRig(t)
	h, jobs := forward[gen.Pulse](10)
	work(r, framework.Config{}, h)
	r.untilSQL("EXISTS (SELECT FROM qgen.schedules WHERE name = 'pulse')")
	r.Exec("UPDATE qgen.schedules SET next_at = "+yearsAgo+" + interval '30s'", 5)
	latest := scalar[time.Time](r, "SELECT "+yearsAgo+" + interval '30s'", 0).UTC()
	a, b := await(r, jobs).ScheduledAt, await(r, jobs).ScheduledAt
	if a.After(b) {
		a, b = b, a
	}
	if !a.Equal(latest.AddDate(-1, 0, 0)) || !b.Equal(latest) {
		t.Errorf("it fired for %s and %s, want the last two up to %s", a, b, latest)
	}
}

func TestEverySecondFiresOnceAmongWorkers(t *testing.T) {
	r := newRig(t)
	r.Must(r.setTick(framework.Schedule{Name: "fast", Cron: "* * * * * *", Missed: framework.MissedEach(1000)}, 1))
	for range 3 {
		work(r, framework.Config{}, succeed[gen.Tick])
	}
	r.untilSQL("(SELECT count(*) >= 3 FROM queue.tick WHERE n = 1)")
	r.expect("true", `SELECT count(*) = count(DISTINCT q_scheduled_at) AND count(*) - 1 = extract(epoch FROM max(q_scheduled_at) - min(q_scheduled_at))
		AND bool_and(q_enqueued_at >= q_scheduled_at) FROM queue.tick WHERE n = 1`)
}

func TestSlowChangeOfAScheduleRepeatsNoInstant(t *testing.T) {
	r := newRig(t)
	r.Must(r.setTick(framework.Schedule{Name: "fast", Cron: "* * * * * *"}, 1))
	firing := r.begin("SELECT FROM qgen.schedules FOR UPDATE")
	set := make(chan error, 1)
	go func() { set <- r.setTick(framework.Schedule{Name: "fast", Cron: "0-59 * * * * *"}, 2) }()
	r.untilSQL("EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query_start < now() - interval '2s')")
	var fired time.Time
	r.Must(firing.QueryRow(t.Context(), `UPDATE qgen.schedules SET next_at = date_trunc('second', clock_timestamp()) + interval '1s'
		RETURNING next_at - interval '1s'`).Scan(&fired))
	r.Must(firing.Commit(t.Context()))
	r.Must(await(r, set))
	r.expect("0-59 * * * * * true", "SELECT cron || ' ' || (next_at > $1) FROM qgen.schedules", fired)
}

func TestChoiceForMissedInstantsIsKeptAndChecked(t *testing.T) {
	r := newRig(t)
	db, err := r.openSQL("postgres")
	r.Must(err)
	defer db.Close()
	r.setYearly("a", 1)
	r.Exec("UPDATE qgen.schedules SET next_at = '2001-01-01Z'")
	for _, client := range []*gen.Client{r.client, r.client.WithSQL(db)} {
		for _, missed := range []framework.Missed{framework.MissedEach(10_000), framework.MissedNone, framework.MissedOnce} {
			r.Must(client.Tick.SetSchedule(t.Context(), framework.Schedule{Name: "a", Cron: "@yearly", Missed: missed}, gen.TickParams{}))
			if got := r.expectSchedules(client, `"a" @yearly UTC`)[0]; got.Missed != missed || got.Next.UTC().Year() != 2001 {
				t.Errorf("after setting %s, it is %+v", missed, got)
			}
		}
	}
	for _, bound := range []int{-1, 0, 10_001} {
		r.expectError(r.setTick(framework.Schedule{Name: "a", Cron: "@yearly", Missed: framework.MissedEach(bound)}, 1), "from 1 to 10000")
	}
}

func TestSchedulesBeforeAndAfterTheUpgrade(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE qgen.schedules DROP COLUMN missed")
	work(r, framework.Config{}, succeed[gen.Tick])
	r.untilFired("")
	tx := r.begin("SELECT")
	none := framework.Schedule{Name: "none", Cron: "@yearly", Missed: framework.MissedNone}
	r.expectError(r.client.WithTx(tx).Tick.SetSchedule(t.Context(), none, gen.TickParams{}), "`qgen generate` and `qgen migrate`")
	r.Must(r.client.WithTx(tx).Tick.SetSchedule(t.Context(), framework.Schedule{Name: "once", Cron: "0 0 0 1 1 *"}, gen.TickParams{N: new(int64(1))}))
	r.Must(tx.Commit(t.Context()))
	r.makeDue("once")
	r.untilFired("once")
	r.expectSchedules(r.client, `"" 0 9 * * 1 America/New_York; "once" 0 0 0 1 1 * UTC`)

	// The worker and the client go on with the statements that they have prepared.
	r.Exec("ALTER TABLE qgen.schedules ADD COLUMN missed integer NOT NULL DEFAULT 0")
	r.Must(r.setTick(none, 2))
	r.Exec("UPDATE qgen.schedules SET next_at = "+yearsAgo+" WHERE schedule <> ''", 3)
	r.untilFired("none")
	r.untilFired("once")
	r.expect("1 1", ticks)
}
