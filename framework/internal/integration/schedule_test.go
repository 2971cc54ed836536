package integration

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/lib/pq"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

const (
	// lastMonday is the latest instant of queue.tick's declared schedule.
	lastMonday = `(date_trunc('week', now() AT TIME ZONE 'America/New_York' - interval '9h') + interval '9h') AT TIME ZONE 'America/New_York'`
	ticks      = "SELECT string_agg(n::text, ' ' ORDER BY n) FROM queue.tick"
)

func (r *rig) setYearly(name string, n int64) {
	r.Helper()
	r.Must(r.client.Tick.SetSchedule(r.Context(), framework.Schedule{Name: name, Cron: "@yearly"}, gen.TickParams{N: &n}))
}

func (r *rig) makeDue(name string) {
	r.Helper()
	r.Exec("UPDATE qgen.schedules SET next_at = now() WHERE name = 'tick' AND schedule = $1", name)
}

func (r *rig) untilFired(name string) {
	r.Helper()
	r.untilSQL("SELECT next_at > now() FROM qgen.schedules WHERE name = 'tick' AND schedule = $1", name)
}

// untilLooked waits until a worker has stored the declared schedule and fired what was due.
func (r *rig) untilLooked() {
	r.Helper()
	r.setYearly("probe", -1)
	r.makeDue("probe")
	r.untilFired("probe")
	r.Exec("DELETE FROM queue.tick WHERE n = -1; DELETE FROM qgen.schedules WHERE schedule = 'probe'")
}

func TestWeeklyScheduleOutlastsRestarts(t *testing.T) {
	r := newRig(t)
	h, jobs := forward[gen.Tick](10)
	restart := func() {
		stop := work(r, framework.Config{}, h)
		r.untilLooked()
		r.untilDrained("tick")
		r.Must(stop())
	}
	restart()
	restart()
	r.expect("NULL", ticks)

	// No worker runs at the due time, nor in the two weeks after it.
	r.Exec("UPDATE qgen.schedules SET next_at = " + lastMonday + " - interval '14 days' WHERE name = 'tick'")
	restart()
	restart()
	r.expect("0", ticks)
	r.expect("Mon 09:00 true", `SELECT to_char(next_at AT TIME ZONE time_zone, 'Dy HH24:MI ') || (next_at BETWEEN now() AND now() + interval '169h')
		FROM qgen.schedules WHERE name = 'tick'`)
	job := await(r, jobs)
	for job.Message.N != 0 {
		job = await(r, jobs)
	}
	if want := scalar[time.Time](r, "SELECT "+lastMonday); !job.ScheduledAt.Equal(want) {
		t.Errorf("it was scheduled for %s, want %s", job.ScheduledAt, want)
	}
}

func TestEachScheduleFiresOnceAmongWorkers(t *testing.T) {
	r := newRig(t)
	const schedules = 60
	for n := range int64(schedules) {
		r.setYearly(fmt.Sprint("s", n), n+1)
	}
	var seen tally
	for range 4 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Tick]) error {
			seen.add(job.Message.N)
			return nil
		})
	}
	r.untilFired("")
	// The workers learn of the time before it comes, and wake for it together.
	due := scalar[time.Time](r, "SELECT now() + interval '1500 ms'")
	r.Exec("UPDATE qgen.schedules SET next_at = $1 WHERE schedule <> ''", due)
	r.untilSQL("NOT EXISTS (SELECT FROM qgen.schedules WHERE next_at <= $1)", due)
	r.untilDrained("tick")
	seen.expectEachOnce(r, schedules)
	r.expect("0", "SELECT count(*) FROM queue.tick WHERE q_enqueued_at < $1", due)
}

func TestBadSchedulesHoldUpNoOthers(t *testing.T) {
	r := newRig(t)
	for n, name := range []string{"refused", "garbled", "locked", "sound"} {
		r.setYearly(name, int64(n+1))
		r.makeDue(name)
	}
	r.Exec("ALTER TABLE queue.tick ADD CONSTRAINT not_one CHECK (n <> 1)")
	r.Exec("UPDATE qgen.schedules SET cron = 'soon' WHERE schedule = 'garbled'")
	lock := r.begin("SELECT FROM qgen.schedules WHERE schedule = 'locked' FOR UPDATE")
	work(r, framework.Config{}, succeed[gen.Tick])
	r.untilFired("sound")
	r.untilLogged("not_one")
	r.untilLogged("schedule=garbled")
	r.expect("4", ticks)

	r.Must(lock.Rollback(t.Context()))
	r.Exec("ALTER TABLE queue.tick DROP CONSTRAINT not_one")
	r.untilFired("refused")
	r.untilFired("locked")
	r.expect("1 3 4", ticks)
}

func TestNewerCodeOwnsTheDeclaredSchedule(t *testing.T) {
	r := newRig(t)
	conns, err := trip.Open(r.Pool.Config(), trip.Limits{Conns: trip.MinConns}, func(*pgconn.Notification) {})
	r.Must(err)
	defer conns.Close()
	deploy := func(version int, cron, want string) {
		t.Helper()
		// The runner has stored its schedule by the time that it fires this one.
		r.setYearly("probe", 0)
		r.makeDue("probe")
		ctx, stop := context.WithTimeout(t.Context(), pgtest.Patience)
		defer stop()
		runner := schedule.Runner{Namespace: "queue", Name: "tick", Version: version, Cron: cron, Conns: conns, Log: slog.New(slog.DiscardHandler),
			Enqueue: func(context.Context, txn.DB, []byte, time.Time) error {
				stop()
				return nil
			}}
		runner.Run(ctx)
		_, err := r.client.Tick.RemoveSchedule(t.Context(), "probe")
		r.Must(err)
		r.expectSchedules(r.client, want)
	}
	deploy(1, "@yearly", `"" @yearly UTC`)
	deploy(2, "@monthly", `"" @monthly UTC`)
	deploy(1, "@yearly", `"" @monthly UTC`)
	deploy(3, "named", "")
	deploy(2, "@monthly", "")
	deploy(4, "@weekly", `"" @weekly UTC`)
	r.expect("true", "SELECT next_at < now() + interval '8 days' FROM qgen.schedules")
}

func (r *rig) expectSchedules(client *gen.Client, want string) []framework.Schedule {
	r.Helper()
	schedules, err := client.Tick.Schedules(r.Context())
	r.Must(err)
	var lines []string
	for _, s := range schedules {
		lines = append(lines, fmt.Sprintf("%q %s %s", s.Name, s.Cron, s.TimeZone))
	}
	if got := strings.Join(lines, "; "); got != want {
		r.Fatalf("the schedules are %s, want %s", got, want)
	}
	return schedules
}

func TestNamedSchedules(t *testing.T) {
	r := newRig(t)
	db, err := r.openSQL("postgres")
	r.Must(err)
	defer db.Close()
	for _, client := range []*gen.Client{r.client, r.client.WithSQL(db)} {
		set := func(cron, zone string, n int64) time.Time {
			r.Must(client.Tick.SetSchedule(t.Context(), framework.Schedule{Name: "it's", Cron: cron, TimeZone: zone}, gen.TickParams{N: &n}))
			return r.expectSchedules(client, `"it's" 0 0 1 1 * `+zone)[0].Next
		}
		set("0 0 1 1 *", "UTC", 1)
		r.Exec("UPDATE qgen.schedules SET next_at = '2001-01-01Z'")
		if next := set("0  0 1 1 *", "UTC", 2); next.UTC().Year() != 2001 {
			t.Errorf("setting it again moved its time to %s", next)
		}
		r.expect("2", "SELECT message ->> 'n' FROM qgen.schedules")
		if next := set("0 0 1 1 *", "Asia/Tokyo", 3); next.Before(time.Now()) || next.UTC().Format("Jan 2 15:04") != "Dec 31 15:00" {
			t.Errorf("in another zone its time is %s", next)
		}
		for _, want := range []bool{true, false} {
			if found, err := client.Tick.RemoveSchedule(t.Context(), "it's"); found != want || err != nil {
				t.Errorf("removing it gave %t, %v; want %t", found, err, want)
			}
		}
	}
	tx := r.begin("SELECT")
	r.Must(r.client.WithTx(tx).Tick.SetSchedule(t.Context(), framework.Schedule{Name: "undone", Cron: "@daily"}, gen.TickParams{}))
	r.expectSchedules(r.client.WithTx(tx), `"undone" @daily UTC`)
	r.Must(tx.Rollback(t.Context()))
	r.expectSchedules(r.client, "")
	r.expect("NULL", ticks)
}

func TestLooselyWrittenSchedulesFire(t *testing.T) {
	r := newRig(t)
	loose := framework.Schedule{Name: "loose", Cron: "*/90 0 1 1 *", TimeZone: "europe/paris"}
	r.Must(r.client.Tick.SetSchedule(t.Context(), loose, gen.TickParams{N: new(int64(1))}))
	r.expect("Europe/Paris", "SELECT time_zone FROM qgen.schedules")
	// As an earlier release stored it from macOS.
	r.Exec("UPDATE qgen.schedules SET time_zone = 'europe/paris'")
	r.makeDue("loose")
	work(r, framework.Config{}, succeed[gen.Tick])
	r.untilFired("loose")
	r.untilLogged("not every 90 minutes")
	r.expect("1", ticks)
}

func TestBadSchedulesAreRefused(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.tick ADD CONSTRAINT not_one CHECK (n <> 1)")
	for want, s := range map[string]framework.Schedule{
		"name is empty": {Cron: "@daily"},
		"shorten it":    {Name: strings.Repeat("x", 501), Cron: "@daily"},
		"no NUL":        {Name: "a\x00", Cron: "@daily"},
		"5 fields":      {Name: "a", Cron: "named"},
		"time zone":     {Name: "a", Cron: "@daily", TimeZone: "Paris"},
	} {
		r.expectError(r.client.Tick.SetSchedule(t.Context(), s, gen.TickParams{}), want)
	}
	r.expectError(r.client.Tick.SetSchedule(t.Context(), framework.Schedule{Name: "a", Cron: "@daily"}, gen.TickParams{N: new(int64(1))}), "not_one")
	_, err := r.client.Tick.RemoveSchedule(t.Context(), "")
	r.expectError(err, "cron option")
	r.expectSchedules(r.client, "")
}
