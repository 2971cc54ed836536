package admin_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// open runs sql on the fixture's queues, and looks up one of them.
func open(t *testing.T, name, sql string) (*admin.Queue, *pgxpool.Pool) {
	t.Parallel()
	pool := migrated.Pool(t)
	if _, err := pool.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
	q, err := admin.Open(t.Context(), txn.Pgx{Beginner: pool}, "queue", name)
	if err != nil {
		t.Fatal(err)
	}
	return q, pool
}

func TestConditions(t *testing.T) {
	q, _ := open(t, "typed", `INSERT INTO queue.typed (seq, words, short, doc, tone, amount, bigs, moment) VALUES
		(1, 'a=b 100%', 'abcde', '{"a": 1}', 'plain', 5, '{1,2}', '2020-01-01Z'), (2, NULL, NULL, NULL, 'festive', 7, NULL, '2030-01-01Z')`)
	for text, want := range map[string]string{
		"words=a=b 100%": "1", "words ~ A=B": "1", "words~_": "", "words != x": "12", "words IS  NULL": "2", `"words" is not null`: "1",
		"short=abcdef": "", `doc={"a":1}`: "1", "tone>plain": "2", "amount>=7": "2", "amount=13": "", "bigs={1,2}": "1", "moment<2025-01-01": "1",
		"seq=one": "type integer", "tone=loud": "one of", "word=a": `no column "word"`, "seq": "not a condition", "words=\x00": "not one",
	} {
		c, err := q.ParseCondition(text)
		var found admin.Listing
		if err == nil {
			found, err = q.List(t.Context(), admin.Filter{Where: []admin.Condition{c}}, admin.Page{Limit: 5, View: admin.View{Texts: true}})
		}
		got := ""
		for _, m := range found.Messages {
			got += *m.Values[0]
		}
		if refusal, ok := errors.AsType[*admin.RefusalError](err); ok && len(want) > 2 && strings.Contains(refusal.Reason, want) {
			continue
		}
		if err != nil || got != want {
			t.Errorf("%q found %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestALargeQueueIsEstimatedAndItsFewAreCounted(t *testing.T) {
	const n = 200_000
	q, pool := open(t, "plain", `INSERT INTO queue.plain (n, q_due_at) SELECT i, now() - interval '1 hour' FROM generate_series(1, 200000) AS i;
		INSERT INTO queue.plain (n, q_state) VALUES (-1, 'dead');
		INSERT INTO queue.plain (n, q_due_at) VALUES (-2, 'infinity'), (-3, now() - interval '2 hours')`)
	// A count in an index that takes too long, as it can on a busy machine, stays an estimate.
	var s admin.Stats
	for deadline := time.Now().Add(time.Minute); s.Counts == nil || (s.WaitEstimated || s.Counts[admin.Dead].Estimated || s.Counts[admin.Delayed].Estimated) && time.Now().Before(deadline); {
		var err error
		if s, err = q.Stats(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	one := admin.Count{N: 1}
	if ready := s.Counts[admin.Ready]; !ready.Estimated || ready.N < n*0.85 || ready.N > n*1.15 ||
		s.Counts[admin.Dead] != one || s.Counts[admin.Delayed] != one || s.Wait < 2*time.Hour {
		t.Errorf("the stats are %+v", s)
	}

	// A search that runs out of time says where to go on.
	f, page := admin.Filter{Where: []admin.Condition{{Column: "n", Op: admin.Less, Value: "0"}}}, admin.Page{Limit: 10, Budget: 1, View: admin.View{Preview: 20}}
	var found, partial int
	for more := true; more; {
		listing, err := q.List(t.Context(), f, page)
		if err != nil {
			t.Fatal(err)
		}
		if found += len(listing.Messages); listing.Partial {
			partial++
		}
		page.Cursor, more = listing.Next, listing.Next != ""
	}
	if found != 3 || partial < 5 {
		t.Errorf("found %d messages after %d partial pages", found, partial)
	}
	if got, err := q.Select(t.Context(), admin.Cancel, admin.Filter{}, 5000); err != nil {
		t.Error(err)
	} else if got.Count != 5000 || got.Whole {
		t.Errorf("counted %d, %t", got.Count, got.Whole)
	}
	if _, err := admin.Open(t.Context(), txn.Pgx{Beginner: pool}, "queue", "none"); !errors.Is(err, admin.ErrNoQueue) {
		t.Errorf("a missing queue gave %v", err)
	}
}
