package load_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// descending is a file of the numbers from n down to 1.
func descending(n int) string {
	var file strings.Builder
	for file.WriteString("n\n"); n > 0; n-- {
		fmt.Fprintln(&file, n)
	}
	return file.String()
}

func TestIDsFollowTheFileAndWorkersAreToldOnce(t *testing.T) {
	r := newRig(t)
	listener, err := pgx.Connect(t.Context(), r.url)
	r.Must(err)
	defer listener.Close(t.Context())
	_, err = listener.Exec(t.Context(), "LISTEN qgen_queue")
	r.Must(err)
	queues := []string{"plain", "single", "lenient"}
	for _, queue := range queues {
		if got := r.enqueue(queue, descending(10001)); got != (load.Result{Enqueued: 10001, FirstID: 1, LastID: 10001}) {
			t.Errorf("%s: %+v", queue, got)
		}
		r.expect("10001", "SELECT count(*) FROM queue."+queue+" WHERE q_id + n = 10002")
	}
	r.Exec("NOTIFY qgen_queue, 'end'")
	for _, want := range append(queues, "end") {
		n, err := listener.WaitForNotification(t.Context())
		if r.Must(err); n.Payload != want {
			t.Errorf("heard %q, want %q", n.Payload, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	r := newRig(t)
	r.enqueue("custom", "address,account,tone,level\n{},1,,\n{},2,plain,x")
	r.enqueue("custom", `{"address": {}, "account": 3, "tone": null, "tags": [], "level": ""}`)
	r.expect(`(festive,{new},)(plain,{new},x)(festive,{},"")`, "SELECT string_agg((tone, tags, level)::text, '' ORDER BY q_id) FROM queue.custom")
	r.expect("3", "SELECT count(DISTINCT key) FROM queue.custom")
	for queue, data := range map[string]string{"fleeting": "{} {}", "tick": "{} {}", "member": descending(2), "traced": descending(2), "serial": "account,n\na,1\na,2"} {
		r.enqueue(queue, data)
		r.expect("2", "SELECT count(*) FROM queue."+queue)
	}
}

func TestTwins(t *testing.T) {
	r := newRig(t)
	for queue, want := range map[string]string{"single": "1old 2b", "latest": "1a 2c"} {
		r.enqueue(queue, "n,note\n1,old")
		r.Exec("UPDATE queue." + queue + " SET q_attempt = 1, q_cancel = true")
		if got := r.enqueue(queue, "n,note\n1,a\n2,b\n2,c"); got.Enqueued != 1 || got.Duplicates != 2 {
			t.Errorf("%s: %+v", queue, got)
		}
		r.expect(want, "SELECT string_agg(n || note, ' ' ORDER BY q_id) FROM queue."+queue)
	}
	r.expect("(1,0,,t)", "SELECT (q_id, q_attempt, q_cancel, q_replaced) FROM queue.latest WHERE n = 1")
	for queue, want := range map[string]int{"single": 1, "lenient": 0} {
		r.enqueue(queue, "n\n7")
		r.Exec("UPDATE queue." + queue + " SET q_state = 'dead', q_finished_at = now()")
		if got := r.enqueue(queue, "n\n7"); got.Enqueued != want {
			t.Errorf("%s, with a dead twin: %+v", queue, got)
		}
	}
}

func TestOptions(t *testing.T) {
	r := newRig(t)
	for due, o := range map[string]load.Options{
		"0":  {At: time.Unix(1, 0), Priority: 1},
		"1":  {Delay: time.Hour, Priority: 2},
		"48": {Delay: time.Hour, At: time.Now().Add(48 * time.Hour), Priority: 3},
	} {
		_, err := r.load("ranked", "n\n1", load.Dialect{}, o)
		r.Must(err)
		r.expect(due, fmt.Sprint("SELECT round(extract(epoch FROM q_due_at - now()) / 3600) FROM queue.ranked WHERE q_priority = ", o.Priority))
	}
	_, err := r.load("ranked", "n\n1", load.Dialect{}, load.Options{Priority: 4})
	r.expectError(err, "no priority 4")
	_, err = r.load("bulk_ledger", "n\n1", load.Dialect{}, load.Options{Delay: time.Hour})
	r.expectError(err, "would never run")
	got, err := r.load("single", "n\n1\n1", load.Dialect{}, load.Options{DryRun: true})
	if r.Must(err); got != (load.Result{Enqueued: 1, Duplicates: 1}) {
		t.Errorf("dry run: %+v", got)
	}
	r.expect("0", "SELECT count(*) FROM queue.single")
}

func TestParseDelay(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "1w1d 2h": 194 * time.Hour, "50ms": 50 * time.Millisecond, "": -1, "5": -1, "-1s": -1, "1.5d": -1} {
		if got, err := load.ParseDelay(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestALateFailureLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.plain ADD CONSTRAINT lucky CHECK (n NOT IN (13, 4))")
	_, err := r.load("plain", descending(11000), load.Dialect{}, load.Options{})
	r.expectError(err, `in:10989: column "n": it breaks the constraint "lucky"`, `n is "13"`)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	batch, err := r.read("brisk", descending(6000), load.Dialect{})
	r.Must(err)
	_, err = batch.Enqueue(ctx, r.Pool, load.Options{Priority: 1, Progress: func(int) { cancel() }})
	r.expectError(err, "nothing was enqueued")
	r.expect("0", "SELECT (SELECT count(*) FROM queue.plain) + (SELECT count(*) FROM queue.brisk)")
}

func TestALostCommitIsReportedAsUnknown(t *testing.T) {
	r := newRig(t)
	var proxy *faultproxy.Proxy
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) {
		var err error
		proxy, err = faultproxy.Start(&c.ConnConfig.Config, 0)
		r.Must(err)
	})
	defer proxy.Close()
	batch, err := r.read("plain", "n\n1", load.Dialect{})
	r.Must(err)
	proxy.SwallowReply("COMMIT")
	if _, err = batch.Enqueue(t.Context(), pool, load.Options{Priority: 1}); !errors.Is(err, load.ErrUnknownOutcome) {
		t.Fatal(err)
	}
	_, question, _ := strings.Cut(err.Error(), "ask the database: ")
	r.expect("committed", question)
}
