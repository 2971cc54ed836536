package integration

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// configuredRig is on a database with an encoding and settings. Its own statements are free of both.
func configuredRig(t *testing.T, encoding string, settings ...string) *rig {
	t.Parallel()
	url := pgtest.Configured(t, encoding, settings...)
	own := pgtest.Connect(t, url)
	r := &rig{Rig: pgtest.Rig{T: t}, url: url, direct: url, client: gen.NewClient(own), log: &logBook{}}
	r.Must(gen.Migrate(t.Context(), own))
	r.Pool = pgtest.Connect(t, url, withSetting("client_encoding", "UTF8"), withSetting("standard_conforming_strings", "on"))
	return r
}

func (r *rig) poolIn(mode pgx.QueryExecMode) *pgxpool.Pool {
	return pgtest.Connect(r, r.url, withMode(mode))
}

const showSession = "SELECT concat_ws(' ', current_setting('client_encoding'), current_setting('array_nulls'), " +
	"current_setting('DateStyle'), current_setting('standard_conforming_strings'), current_setting('extra_float_digits'))"

// eachClient calls do with a client on the pool, and with one on each other way to reach the
// database. The application's own statements have to find their settings as they were.
func (r *rig) eachClient(pool *pgxpool.Pool, do func(*gen.Client)) {
	r.Helper()
	ctx, client := r.Context(), gen.NewClient(pool)
	var before, after string
	unchanged := func(scan func(...any) error) {
		r.Helper()
		if r.Must(scan(&after)); after != before {
			r.Fatalf("the session had %q, and was left with %q", before, after)
		}
	}
	r.Must(pool.QueryRow(ctx, showSession, pgx.QueryExecModeExec).Scan(&before))
	do(client)
	r.Must(pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		do(client.WithTx(tx))
		unchanged(tx.QueryRow(ctx, showSession, pgx.QueryExecModeExec).Scan)
		return nil
	}))
	unchanged(pool.QueryRow(ctx, showSession, pgx.QueryExecModeExec).Scan)

	db := stdlib.OpenDB(*pool.Config().ConnConfig)
	if pool.Config().ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol {
		// In that mode pgx refuses every query of such a session, so this turn goes to the other driver.
		r.Must(db.Close())
		var err error
		db, err = r.openSQL("postgres")
		r.Must(err)
	}
	defer db.Close()
	r.Must(db.QueryRowContext(ctx, showSession).Scan(&before))
	do(client.WithSQL(db))
	tx, err := db.BeginTx(ctx, nil)
	r.Must(err)
	defer tx.Rollback() //nolint:errcheck // it only matters after a failure
	do(client.WithSQL(tx))
	unchanged(tx.QueryRowContext(ctx, showSession).Scan)
	r.Must(tx.Commit())
}

// echo answers with a word.
type echo string

func (e echo) HandleAsk(context.Context, *framework.Job[gen.Ask]) (gen.Answer, error) {
	return gen.Answer{Words: []string{string(e)}}, nil
}

func TestTextIsTheSameInAnyEncoding(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ server, client, word string }{
		{"LATIN1", "LATIN1", "café"}, {"WIN1252", "WIN1252", "“5 €”"}, {"EUC_JP", "EUC_JP", "日本語"},
		{"SQL_ASCII", "SQL_ASCII", "é語🙂"}, {"SQL_ASCII", "EUC_JP", "é語🙂"}, {"UTF8", "LATIN1", "é語🙂"}, {"UTF8", "SJIS", "é表🙂"},
	} {
		t.Run(c.server+" to "+c.client, func(t *testing.T) {
			r := configuredRig(t, c.server, "client_encoding = "+c.client)
			for _, mode := range queryModes {
				t.Log(mode)
				r.expectWordKept(r.poolIn(mode), c.word)
			}
		})
	}
}

func (r *rig) expectWordKept(pool *pgxpool.Pool, word string) {
	ctx, sent := r.Context(), 1
	r.Exec("INSERT INTO queue.plain (n, note) VALUES (0, $1)", word)
	r.eachClient(pool, func(client *gen.Client) {
		_, err := client.Plain.Enqueue(ctx, gen.PlainParams{Note: &word})
		r.Must(err)
		_, err = client.Plain.EnqueueMany(ctx, []gen.PlainParams{{Note: &word}, {Note: &word}})
		r.Must(err)
		sent += 3
		listed, err := client.Plain.List(ctx, gen.PlainFilter{Where: gen.PlainWhere{Note: &word}}, framework.Page{})
		if r.Must(err); len(listed.Entries) != sent || *listed.Entries[0].Message.Note != word {
			r.Fatalf("found %d of %d messages by their text, or found them altered", len(listed.Entries), sent)
		}
		r.Must(client.Tick.SetSchedule(ctx, framework.Schedule{Name: word, Cron: "0 0 1 1 *"}, gen.TickParams{}))
		schedules, err := client.Tick.Schedules(ctx)
		if r.Must(err); len(schedules) != 1 || schedules[0].Name != word {
			r.Fatalf("the schedules are %v", schedules)
		}
	})
	r.expect(word, "SELECT string_agg(DISTINCT note, ' ') FROM queue.plain")
	r.expect(word, "SELECT schedule FROM qgen.schedules")

	handle, jobs := forward[gen.Plain](sent)
	stop := r.run(build(r, pool, framework.Config{}, handle))
	for range sent {
		if got := *await(r, jobs).Message.Note; got != word {
			r.Fatalf("the handler got %q", got)
		}
	}
	r.Must(stop())

	client := gen.NewClient(pool)
	asked, err := client.Ask.Enqueue(ctx, gen.AskParams{N: 1})
	r.Must(err)
	stop = r.run(buildFor(r, pool, framework.Config{}, echo(word)))
	answer, err := client.Ask.Await(ctx, asked.ID)
	if r.Must(errors.Join(err, stop())); answer.Words[0] != word {
		r.Fatalf("the result is %q", answer.Words)
	}
	r.expect(word, "SELECT q_result_words[1] FROM queue.ask WHERE q_id = $1", asked.ID)
}

func TestValuesAreTheSameUnderAnySettings(t *testing.T) {
	r := configuredRig(t, "UTF8", pgtest.OddSettings...)
	d := dice{rand.New(rand.NewPCG(4, 0))}
	for _, mode := range queryModes {
		t.Log(mode)
		pool := r.poolIn(mode)
		var sent []gen.TypedParams
		expectSent := func(got gen.Typed) {
			if diff := cmp.Diff(gen.Typed(sent[got.Seq]), got, sameValue); diff != "" {
				t.Fatalf("message %d (-sent +got):\n%s", got.Seq, diff)
			}
		}
		r.eachClient(pool, func(client *gen.Client) {
			first := len(sent)
			for range 5 {
				sent = append(sent, d.typed(len(sent)))
			}
			receipt, err := client.Typed.Enqueue(t.Context(), sent[first])
			r.Must(err)
			_, err = client.Typed.EnqueueMany(t.Context(), sent[first+1:])
			r.Must(err)
			entry, err := client.Typed.Get(t.Context(), receipt.ID)
			r.Must(errors.Join(err, entry.Unfit))
			expectSent(entry.Message)
			_, err = client.Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(first))})
			r.Must(err)
		})
		r.expect("4 0", "SELECT count(*) || ' ' || count(note) FROM queue.single")
		handle, jobs := forward[gen.Typed](len(sent))
		stop := r.run(build(r, pool, framework.Config{}, handle))
		for range sent {
			expectSent(await(r, jobs).Message)
		}
		r.Must(stop())
		r.Exec("DELETE FROM queue.single")
	}
}

func TestTransactionalHandlerKeepsTheApplicationsSettings(t *testing.T) {
	r := configuredRig(t, "LATIN1", "array_nulls = off", "DateStyle = German", "default_transaction_isolation = serializable")
	r.fill("ledger", 1)
	var want, got string
	pool := r.poolIn(queryModes[0])
	r.Must(pool.QueryRow(t.Context(), showSession).Scan(&want))
	stop := r.run(buildFor(r, pool, framework.Config{}, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, _ *framework.Job[gen.Ledger]) error {
		_, err := r.client.WithTx(tx).Plain.Enqueue(ctx, gen.PlainParams{Note: new("café")})
		return errors.Join(err, tx.QueryRow(ctx, showSession).Scan(&got))
	})))
	r.untilDrained("ledger")
	if r.Must(stop()); got != want {
		t.Errorf("the handler's session has %q, and the application's %q", got, want)
	}
	r.expect("café", "SELECT note FROM queue.plain")
}

// notATransaction hides that it is a pool.
type notATransaction struct{ framework.SQL }

func TestTextThatCannotBeStoredIsRefused(t *testing.T) {
	r := configuredRig(t, "LATIN1")
	_, err := r.client.Plain.Enqueue(t.Context(), gen.PlainParams{Note: new("語")})
	r.expectError(err, "LATIN1", "bytea")

	db, err := sql.Open("pgx", r.url)
	r.Must(err)
	defer db.Close()
	client := r.client.WithSQL(notATransaction{db})
	_, err = client.Plain.Enqueue(t.Context(), gen.PlainParams{Note: new("café")})
	r.expectError(err, "client_encoding = 'UTF8'", "URL")
	_, err = client.Plain.Enqueue(t.Context(), gen.PlainParams{Note: new("tea")})
	r.Must(err)
	r.expect("{tea}", "SELECT array_agg(note) FROM queue.plain")
}

func TestErrorIsRecordedInAnyEncoding(t *testing.T) {
	t.Parallel()
	for encoding, want := range map[string]string{"LATIN1": `\u8a9e`, "SQL_ASCII": "é語🙂"} {
		t.Run(encoding, func(t *testing.T) {
			r := configuredRig(t, encoding)
			r.fill("once", 1)
			r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, func(context.Context, *framework.Job[gen.Once]) error {
				return errors.New("no reply from é語🙂")
			}))
			r.untilDrained("once")
			r.expectRows("once", "dead/1")
			if got := scalar[string](r, "SELECT q_errors->0->>'error' FROM queue.once"); !strings.Contains(got, "no reply from") || !strings.Contains(got, want) {
				t.Errorf("the error was stored as %q", got)
			}
		})
	}
}

func TestBytesOfNoEncodingHoldUpNoMessage(t *testing.T) {
	r := configuredRig(t, "SQL_ASCII")
	r.Exec(`INSERT INTO queue.plain (n, note) VALUES (1, E'caf\xe9'), (2, 'tea')`)
	stop := r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, succeed[gen.Plain]))
	r.untilSQL("NOT EXISTS (SELECT 1 FROM queue.plain WHERE n = 2)")
	r.Must(stop())
}

// Over a WIN1252 connection, a closing quotation mark in UTF-8 is stored with a byte that stands for nothing.
func TestTextThatCannotBeConvertedHoldsUpNoMessage(t *testing.T) {
	r := configuredRig(t, "WIN1252")
	r.Exec(`INSERT INTO queue.plain (n, note) VALUES (1, 'tea'), (2, E'\xe2\x80\x9d'), (3, 'café'), (4, E'\x81'), (5, NULL)`)
	r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, succeed[gen.Plain]))
	r.untilDrained("plain")
	r.expect("{2,4}", "SELECT array_agg(n ORDER BY n) FROM queue.plain WHERE q_state = 'dead' AND q_errors->0->>'error' LIKE '%WIN1252%'")
	r.expect("2", "SELECT count(*) FROM queue.plain")
}

func TestResultThatTheEncodingLacksEndsItsMessage(t *testing.T) {
	r := configuredRig(t, "LATIN1")
	r.fill("ask", 1)
	r.run(buildFor(r, r.poolIn(queryModes[0]), framework.Config{}, echo("語")))
	_, err := r.client.Ask.Await(t.Context(), 1)
	r.expectError(err, "LATIN1")
}

func TestUnreadableMessageEndsInItsKeysOrder(t *testing.T) {
	r := configuredRig(t, "WIN1252")
	r.Exec(`INSERT INTO queue.serial SELECT E'\x81', n FROM generate_series(1, 2) n; INSERT INTO queue.serial VALUES ('other', 3)`)
	r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, succeed[gen.Serial]))
	r.untilSQL("SELECT string_agg(n || ' ' || q_state || ' ' || q_stage, ', ' ORDER BY n) = '1 dead 2, 2 queued 1' FROM queue.serial")
}

func TestUnreadableMessageEndsAlsoIfItIsReplacedOrASuspect(t *testing.T) {
	r := configuredRig(t, "WIN1252")
	r.Exec(`INSERT INTO queue.latest (n, note, q_replaced, q_lapses) VALUES (1, E'\x81', true, 0), (2, E'\x81', false, 2), (3, 'tea', false, 2)`)
	r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, succeed[gen.Latest]))
	r.untilDrained("latest")
	r.expectRows("latest", "dead/0 dead/0")
}
