package integration

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

var sameValue = cmp.Options{cmpopts.EquateNaNs(), cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{})}

// insertTyped enqueues by plain SQL, with pgx's binary encoding in place of qgen's text.
func (r *rig) insertTyped(p gen.TypedParams) {
	if p.Wall != nil {
		p.Wall = new(p.Wall.UTC())
	}
	p.Walls = mapped(p.Walls, time.Time.UTC)
	clock := func(d time.Duration) pgtype.Time { return pgtype.Time{Microseconds: d.Microseconds(), Valid: true} }
	fields := reflect.ValueOf(p)
	var marks []string
	var args []any
	for i := range fields.NumField() {
		mark, arg := fmt.Sprintf("$%d", i+1), fields.Field(i).Interface()
		switch fields.Type().Field(i).Name {
		case "Tones":
			mark += "::text[]::queue.tone[]"
		case "Amounts":
			mark += "::bigint[]"
		case "Exacts":
			mark += "::text[]::numeric[]"
		case "Clocks":
			arg = mapped(p.Clocks, clock)
		case "Clock":
			if p.Clock != nil {
				arg = clock(*p.Clock)
			}
		}
		marks, args = append(marks, mark), append(args, arg)
	}
	r.Exec("INSERT INTO queue.typed VALUES ("+strings.Join(marks, ", ")+")", args...)
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	if values == nil {
		return nil
	}
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = convert(v)
	}
	return out
}

func TestEveryValueComesBackAsItWentIn(t *testing.T) {
	t.Parallel()
	for seed, mode := range queryModes {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t)
			r.watchDirectly() // insertTyped needs the server to describe its arguments
			const each = 60
			d := dice{rand.New(rand.NewPCG(3, uint64(seed)))}
			sent := make([]gen.TypedParams, 3*each)
			for i := range sent {
				sent[i] = d.typed(i)
			}
			// Settings that change how PostgreSQL writes values as text.
			pool := pgtest.Connect(t, r.url, withMode(mode), withSetting("DateStyle", "German"), withSetting("IntervalStyle", "sql_standard"),
				withSetting("TimeZone", "America/New_York"), withSetting("extra_float_digits", "-3"), withSetting("bytea_output", "escape"))
			client := gen.NewClient(pool)
			_, err := client.Typed.EnqueueMany(t.Context(), sent[:each])
			r.Must(err)
			for i := range each {
				_, err := client.Typed.Enqueue(t.Context(), sent[each+i])
				r.Must(err)
				r.insertTyped(sent[2*each+i])
			}
			listed, err := client.Typed.List(t.Context(), gen.TypedFilter{}, framework.Page{Limit: len(sent)})
			if r.Must(err); len(listed.Entries) != len(sent) {
				t.Fatalf("listed %d messages", len(listed.Entries))
			}
			for _, got := range listed.Entries {
				if diff := cmp.Diff(gen.Typed(sent[got.Message.Seq]), got.Message, sameValue); diff != "" || got.Unfit != nil {
					t.Fatalf("listed message %d: %v (-sent +got):\n%s", got.Message.Seq, got.Unfit, diff)
				}
			}
			handle, jobs := forward[gen.Typed](len(sent))
			r.run(build(r, pool, framework.Config{}, handle))
			r.untilDrained("typed")
			if unfit := scalar[*string](r, "SELECT min(q_errors::text) FROM queue.typed"); unfit != nil {
				t.Fatal(*unfit)
			}
			for range sent {
				got := await(r, jobs).Message
				if diff := cmp.Diff(gen.Typed(sent[got.Seq]), got, sameValue); diff != "" {
					t.Fatalf("message %d (-sent +got):\n%s", got.Seq, diff)
				}
			}
		})
	}
}

func TestValueThatWouldBeAlteredIsRefused(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		column, reason string
		params         gen.TypedParams
	}{
		{"words", "NUL", gen.TypedParams{Words: new("a\x00")}},
		{"wordss", "element 1: the text is not valid UTF-8", gen.TypedParams{Wordss: []string{"", "\xff"}}},
		{"short", "the column holds 5", gen.TypedParams{Short: new("abcde ")}},
		{"code", "trailing space", gen.TypedParams{Code: new("a ")}},
		{"price", "would round", gen.TypedParams{Price: new("1.005")}},
		{"price", "too large", gen.TypedParams{Price: new("1000000")}},
		{"exact", "not a decimal number", gen.TypedParams{Exact: new("1,5")}},
		{"doc", "not valid JSON", gen.TypedParams{Doc: json.RawMessage("{")}},
		{"doc", "not valid UTF-8", gen.TypedParams{Doc: json.RawMessage("\"\xff\"")}},
		{"tree", `\u0000`, gen.TypedParams{Tree: json.RawMessage(`"\u0000"`)}},
		{"tree", "surrogate", gen.TypedParams{Tree: json.RawMessage(`"\ud83d x \ude42"`)}},
		{"clock", "not a time of day", gen.TypedParams{Clock: new(25 * time.Hour)}},
		{"moment", "outside PostgreSQL's range", gen.TypedParams{Moment: new(time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC))}},
		{"host", "zone", gen.TypedParams{Host: new(netip.MustParseAddr("fe80::1%eth0"))}},
		{"net", "10.0.0.0/8", gen.TypedParams{Net: new(netip.MustParsePrefix("10.0.0.1/8"))}},
		{"tone", `"loud" is not one of`, gen.TypedParams{Tone: new(gen.Tone("loud"))}},
	} {
		_, err := r.client.Typed.EnqueueMany(t.Context(), []gen.TypedParams{{Tree: json.RawMessage(`"\ud83d\ude42"`), Price: new("1.500")}, c.params})
		r.expectError(err, fmt.Sprintf("message 1: column %q", c.column), c.reason)
	}
	_, err := r.client.Custom.Enqueue(t.Context(), gen.CustomParams{Address: fixture.Address{Street: "\xff"}})
	r.expectError(err, `column "address"`, "not valid UTF-8")
	_, err = r.client.Typed.Enqueue(t.Context(), gen.TypedParams{Amounts: []int64{13}})
	r.expectError(err, "cents_check")
	r.expect("0", "SELECT count(*) FROM queue.typed")
}

func TestRowThatDoesNotFitFailsAlone(t *testing.T) {
	r := newRig(t)
	unfit := map[string]string{
		"moment": "-infinity", "day": "infinity", "span": "1 month", "spans": `{"200000 days"}`,
		"host": "10.0.0.1/8", "bigs": "{1,NULL}", "wordss": "{{a},{b}}",
	}
	for column, value := range unfit {
		r.Exec("INSERT INTO queue.typed (seq, words, "+column+") VALUES (0, $1, $2), (1, NULL, NULL)", pgx.QueryExecModeSimpleProtocol, column, value)
	}
	handle, jobs := forward[gen.Typed](2 * len(unfit))
	work(r, framework.Config{}, handle)
	r.untilDrained("typed")
	r.expect(fmt.Sprint(len(unfit)), `SELECT count(*) FROM queue.typed WHERE q_state = 'dead' AND q_errors->0->>'error' LIKE '%column "' || words || '"%'`)
	if len(jobs) != len(unfit) {
		t.Errorf("%d messages reached the handler, want %d", len(jobs), len(unfit))
	}
}

func TestLabelFromANewerSchemaWaits(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TYPE queue.tone ADD VALUE 'loud'")
	r.Exec("INSERT INTO queue.typed (seq, tones) VALUES (1, '{plain,loud}'), (2, '{plain}')")
	work(r, framework.Config{}, succeed[gen.Typed])
	r.untilSQL("SELECT bool_and(q_token IS NULL AND q_errors->0->>'error' LIKE 'waiting for a newer worker%loud%') AND count(*) = 1 FROM queue.typed")
	r.expectRows("typed", "queued/0")
}

func TestDefaultsAndTheUsersOwnTypes(t *testing.T) {
	r := newRig(t)
	given := gen.Custom{
		Tone: gen.TonePlain, Tags: []string{}, Key: uuid.UUID{1}, Address: fixture.Address{Street: "<é\ufffd>", Number: 7},
		Account: 8, Friends: []fixture.AccountID{9, 10}, Level: new(slog.LevelWarn),
		Cost: &fixture.Money{Cents: 1205}, Subnet: new(netip.MustParsePrefix("10.0.0.1/8")),
	}
	_, err := r.client.Custom.EnqueueMany(t.Context(), []gen.CustomParams{{}, {}, {
		Tone: &given.Tone, Tags: given.Tags, Key: &given.Key, Address: given.Address,
		Account: given.Account, Friends: given.Friends, Level: given.Level, Cost: given.Cost, Subnet: given.Subnet,
	}})
	r.Must(err)
	r.expect("3", "SELECT count(DISTINCT key) FROM queue.custom")
	r.expect("WARN 12.05 7", "SELECT concat_ws(' ', level, cost, address->'number') FROM queue.custom WHERE account = 8")
	r.Exec(`INSERT INTO queue.custom (address, account) VALUES ('{"number": "seven"}', 0)`)

	handle, jobs := forward[gen.Custom](4)
	work(r, concurrency("custom", 1), handle)
	defaults := gen.Custom{Tone: gen.ToneFestive, Tags: []string{"new"}}
	for _, want := range []gen.Custom{defaults, defaults, given} {
		got := await(r, jobs).Message
		if want.Key == uuid.Nil {
			want.Key = got.Key
		}
		if diff := cmp.Diff(want, got, sameValue); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	r.untilSQL(`SELECT q_errors->0->>'error' LIKE '%column "address"%' FROM queue.custom WHERE q_state = 'dead'`)
}
