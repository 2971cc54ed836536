package tooltest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	polyglot "github.com/qgen-go/qgen/examples/polyglot/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/producers/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// Each script checks its receipts, results and refusals itself, and enqueues the same messages for Go to check.
func TestProducersInOtherLanguages(t *testing.T) {
	t.Parallel()
	for name, programs := range map[string]func(*testing.T) (script, example []string){"TypeScript": typeScriptProgram, "Python": pythonProgram} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, example := programs(t)
			t.Run("the example", func(t *testing.T) { runExample(t, example) })
			url := pgtest.Sharded(t)
			r := pgtest.NewRig(t, url)
			r.Must(gen.Migrate(t.Context(), r.Pool))
			// The scripts' sessions get settings under which text means something else.
			for _, setting := range []string{"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Kathmandu'", "bytea_output = escape", "array_nulls = off", "extra_float_digits = 0"} {
				r.Exec("ALTER DATABASE " + r.Pool.Config().ConnConfig.Database + " SET " + setting)
			}
			got := serve(r)
			command(t, "", []string{"DATABASE_URL=" + asURL(t, url)}, program...)
			want := everyValue()
			r.Until("the messages", func() bool {
				got.mu.Lock()
				defer got.mu.Unlock()
				return len(got.every) >= 2*len(want) && len(got.done) > 0
			})
			got.mu.Lock()
			defer got.mu.Unlock()
			for _, m := range got.every {
				compare(t, m, want[m.Seq])
			}
			if done := fmt.Sprint(got.done); len(got.every) != 2*len(want) || done != "[7 map[tenant:é]]" {
				t.Errorf("%d messages of every type ran, and the group's completions were %s", len(got.every), done)
			}
		})
	}
}

func runExample(t *testing.T, program []string) {
	url := pgtest.URL(t)
	r := pgtest.NewRig(t, url)
	r.Must(polyglot.Migrate(t.Context(), r.Pool))
	start(r)(polyglot.NewWorker(r.Pool, polyglot.Handlers{
		SendEmail: polyglot.SendEmailHandlerFunc(func(_ context.Context, job *framework.Job[polyglot.SendEmail]) (polyglot.Sent, error) {
			return polyglot.Sent{MessageID: "to " + job.Message.Recipient}, nil
		}),
	}, framework.Config{}))
	if out := command(t, "", []string{"DATABASE_URL=" + asURL(t, url)}, program...); !strings.Contains(out, "to ada@example.com") {
		t.Error(out)
	}
}

// start runs a worker until the test ends.
func start(r pgtest.Rig) func(*framework.Worker, error) {
	return func(worker *framework.Worker, err error) {
		r.Must(err)
		ctx, stop := context.WithCancel(context.Background())
		result := make(chan error, 1)
		go func() { result <- worker.Run(ctx) }()
		r.Cleanup(func() {
			stop()
			r.Must(<-result)
		})
	}
}

// compare tells -0 from 0, and takes NaN for itself.
func compare(t *testing.T, got, want gen.Every) {
	for field, value := range reflect.ValueOf(got).Fields() {
		if a, b := spell(value), spell(reflect.ValueOf(want).FieldByIndex(field.Index)); a != b {
			t.Errorf("message %d: %s is %s, want %s", got.Seq, field.Name, a, b)
		}
	}
}

func spell(v reflect.Value) string {
	if v.IsZero() {
		return "nil"
	}
	return fmt.Sprintf("%v %[1]q", reflect.Indirect(v))
}

func everyValue() []gen.Every {
	awkward := []string{"", "NULL", `a"b\c`, "{x,y}", " é😀\n\t ", "'; --", "%s $1", "\u2028"}
	key, moment := uuid.MustParse("123e4567-e89b-12d3-a456-426614174000"), time.Date(2030, 12, 31, 17, 30, 0, 1000, time.UTC)
	first, last := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
	return []gen.Every{
		{Seq: 0},
		{
			Seq: 1, Small: new(int16(math.MinInt16)), Smalls: []int16{math.MaxInt16}, Medium: new(int32(math.MinInt32)), Mediums: []int32{math.MaxInt32},
			Big: new(int64(math.MinInt64)), Bigs: []int64{math.MaxInt64, 1<<53 + 1},
			Single: new(float32(0.1)), Singles: []float32{math.MaxFloat32, float32(math.Inf(-1))},
			Double: new(0.30000000000000004), Doubles: []float64{math.NaN(), math.Copysign(0, -1), math.SmallestNonzeroFloat64, math.MaxFloat64},
			Exact: new("-123456789012345678901234567890.000000000000000000010"), Exacts: []string{"NaN", "Infinity", "0.5"}, Price: new("999999.99"),
			Words: new(awkward[4]), Texts: awkward, Short: new("😀😀😀😀😀"), Shorts: []string{"ab "}, Code: new("ab"), Codes: []string{"", "é"},
			Flag: new(false), Flags: []bool{true, false}, Blob: []byte{0, '\\', 0xff}, Blobs: [][]byte{{}, {'"'}}, Key: &key, Keys: []uuid.UUID{key, {}},
			Day: new(time.Date(2028, 2, 29, 0, 0, 0, 0, time.UTC)), Days: []time.Time{first}, Clock: new(24*time.Hour - time.Microsecond), Clocks: []time.Duration{0, 90 * time.Minute},
			Wall: &moment, Walls: []time.Time{moment, last}, Moment: &moment, Moments: []time.Time{first, last, moment.Add(123*time.Millisecond - time.Microsecond)},
			Span: new(-(49*time.Hour + time.Microsecond)), Spans: []time.Duration{0, 1500 * time.Microsecond, 200 * 365 * 24 * time.Hour},
			Doc: json.RawMessage(`{"b":"\u0000","a":[1.5,null,true]}`), Docs: []json.RawMessage{[]byte(`null`), []byte(`"\"\\"`)},
			Tree: json.RawMessage(`{"id": 9007199254740993, "é": "😀"}`), Trees: []json.RawMessage{[]byte(`null`), []byte(`[]`)},
			Host: new(netip.MustParseAddr("2001:db8::1")), Hosts: []netip.Addr{netip.MustParseAddr("10.0.0.1")}, Subnet: new(netip.MustParsePrefix("10.1.2.3/8")),
			Net: new(netip.MustParsePrefix("2001:db8::/32")), Nets: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
			Tone: new(gen.Tone("it's \"odd\", {no}\\ `${x}` %s \"\"\"")), Tones: []gen.Tone{"NULL", "plain"},
		},
		{Seq: 2, Words: new(""), Texts: []string{}, Blob: []byte{}, Doc: json.RawMessage("null"), Tree: json.RawMessage("null")},
		{Seq: 3, Words: new("NULL"), Tree: json.RawMessage(`"null"`)},
	}
}

type handled struct {
	mu    sync.Mutex
	every []gen.Every
	done  []string
}

// serve works the queues that have handlers here. The scripts read the others' tables.
func serve(r pgtest.Rig) *handled {
	got := new(handled)
	start(r)(gen.NewWorker(r.Pool, gen.Handlers{
		Every: gen.EveryHandlerFunc(func(_ context.Context, job *framework.Job[gen.Every]) error {
			got.mu.Lock()
			defer got.mu.Unlock()
			got.every = append(got.every, job.Message)
			return nil
		}),
		Done: gen.DoneHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Done]) error {
			got.mu.Lock()
			defer got.mu.Unlock()
			got.done = append(got.done, fmt.Sprint(job.Message.N, " ", framework.MetadataFrom(ctx)))
			return nil
		}),
		Plain: gen.PlainHandlerFunc(func(context.Context, *framework.Job[gen.Plain]) error { return nil }),
		Echo: gen.EchoHandlerFunc(func(ctx context.Context, run *gen.EchoRun, job *framework.Job[gen.Echo]) (gen.Sundry, error) {
			if job.Message.N < 0 {
				return gen.Sundry{}, framework.Fail(errors.New("it is negative"))
			} else if job.Message.N == 0 {
				return gen.Sundry{}, run.AwaitNudge(ctx, time.Hour)
			}
			return run.AwaitSay(ctx, time.Hour)
		}),
		Import: gen.ImportHandlerFunc(func(_ context.Context, job *framework.Job[gen.Import]) (gen.Receipt, error) {
			m := job.Message
			return gen.Receipt{Constructor: fmt.Sprintln(m.Class, *m.From, *m.Int, *m.Proto, *m.OrderTotal, *m.X2fa, *m.Größe, *m.Self, m.ToString), None: *m.Kind}, nil
		}),
	}, framework.Config{Queues: []string{"every", "done", "plain", "echo", "import"}, PollInterval: 100 * time.Millisecond}))
	return got
}
