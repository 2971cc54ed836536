package integration

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// squarer answers a positive number with its square, and fails in a different way for each negative one.
type squarer struct{}

func (squarer) HandleAsk(_ context.Context, job *framework.Job[gen.Ask]) (gen.Answer, error) {
	switch n := job.Message.N; n {
	case -1:
		return gen.Answer{}, framework.Fail(errors.New("negative"))
	case -2:
		return gen.Answer{}, errors.New("no reply")
	case -3:
		return gen.Answer{Words: []string{"\x00"}}, nil
	default:
		return gen.Answer{Square: n * n, Words: []string{`a "b"`}, At: time.Unix(n, 0)}, nil
	}
}

func TestAwaitAndFollowUpTellEveryEnd(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.ask VALUES (3), (-1), (-2), (-3), (0);
		INSERT INTO queue.ask (n, q_attempt, q_token, q_leased_until, q_claimed) VALUES (4, 1, 7, now(), true)`)
	r.run(buildFor(r, r.Pool, framework.Config{}, squarer{}))

	answer, err := r.client.Ask.Await(t.Context(), 1)
	if r.Must(err); answer.Square != 9 || len(answer.Words) != 1 || answer.Words[0] != `a "b"` || answer.At.Unix() != 3 {
		t.Errorf("the answer is %+v", answer)
	}
	for id, want := range map[int64]string{2: "dead: negative", 3: "unknown: no reply", 4: "dead: the handler succeeded", 5: "cancelled", 6: "unknown: the lease lapsed"} {
		_, err := r.client.Ask.Await(t.Context(), id)
		if _, ok := errors.AsType[*framework.UnsuccessfulError](err); !ok {
			t.Errorf("message %d: the error is %v", id, err)
		}
		r.expectError(err, want)
	}
	if _, err := r.client.Ask.Await(t.Context(), 99); !errors.Is(err, framework.ErrNoMessage) {
		t.Errorf("for an id that is not there, the error is %v", err)
	}
	r.expect("1 3 9 done|2 -1 dead negative|3 -2 unknown no reply|4 -3 dead the hand|5 0 cancelled|6 4 unknown the leas",
		"SELECT string_agg(concat_ws(' ', message_id, n, square, final_state, left(final_error, 8)), '|' ORDER BY message_id) FROM queue.report")
}

type batchCounter struct {
	tripTracer
	looks atomic.Int64
}

func (c *batchCounter) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	c.looks.Add(1)
	return ctx
}

func TestManyCallersShareTheirQueries(t *testing.T) {
	r := newRig(t)
	const n = 500
	r.fill("ask", n)
	counter := &batchCounter{}
	client := gen.NewClient(pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = counter }))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := client.Ask.Await(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with no worker, the error is %v", err)
	}
	began := time.Now()
	var callers sync.WaitGroup
	for i := range int64(n) {
		callers.Go(func() {
			if answer, err := client.Ask.Await(t.Context(), i+1); err != nil || answer.Square != (i+1)*(i+1) {
				t.Error(answer, err)
			}
		})
	}
	r.run(buildFor(r, r.Pool, framework.Config{}, squarer{}))
	callers.Wait()
	if looks, most := counter.looks.Load(), 10+int64(time.Since(began)/(10*time.Millisecond)); looks > most {
		t.Errorf("%d queries, where %d is one every 10 ms", looks, most)
	}
	r.expect(fmt.Sprint(n), "SELECT count(DISTINCT message_id) FROM queue.report WHERE square = n * n")
}

type stalledAsker struct{ started, resume chan bool }

func (s stalledAsker) HandleAsk(context.Context, *framework.Job[gen.Ask]) (gen.Answer, error) {
	close(s.started)
	<-s.resume
	return gen.Answer{}, errors.New("late")
}

func TestLateFailureSendsNoSecondFollowUp(t *testing.T) {
	r := newRig(t)
	r.fill("ask", 1)
	pool, proxy := r.proxied()
	stalled := stalledAsker{make(chan bool), make(chan bool)}
	r.run(buildFor(r, pool, framework.Config{}, stalled))
	await(r, stalled.started)
	proxy.Silence(true)
	r.run(buildFor(r, r.Pool, framework.Config{}, squarer{}))
	r.untilDrained("ask")
	proxy.Silence(false)
	proxy.Reset()
	close(stalled.resume)
	r.untilLogged("lease lost")
	r.expect("{unknown}", "SELECT array_agg(final_state) FROM queue.report")
}
