package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// keyBook follows the handlers of each key, and notes what breaks a promise.
type keyBook struct {
	*rig
	mu      sync.Mutex
	random  *rand.Rand
	running map[string]int
	peak    int
	last    map[string]int64 // the highest number that has succeeded
	done    map[string]bool
}

func newKeyBook(r *rig, seed uint64) *keyBook {
	return &keyBook{rig: r, random: rand.New(rand.NewPCG(seed, 0)), running: map[string]int{}, last: map[string]int64{}, done: map[string]bool{}}
}

// handle is a handler that sometimes fails or snoozes. With ordered set, it
// checks that it gets the key's next number, or again the last after a crash.
func (b *keyBook) handle(ctx context.Context, key string, n int64, ordered bool) error {
	b.mu.Lock()
	if ctx.Err() != nil { // its worker is cut off, and may have been overtaken
		b.mu.Unlock()
		return ctx.Err()
	}
	b.running[key]++
	b.peak = max(b.peak, b.running[key])
	if ordered && n != b.last[key]+1 && n != b.last[key] {
		b.Errorf("key %s: %d started after %d", key, n, b.last[key])
	}
	work := time.Duration(b.random.IntN(3000)) * time.Microsecond
	err := map[int]error{0: errors.New("again"), 1: framework.Snooze(0)}[b.random.IntN(25)]
	b.mu.Unlock()

	time.Sleep(work)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running[key]--; err == nil {
		b.last[key], b.done[fmt.Sprint(key, "/", n)] = max(b.last[key], n), true
	}
	return err
}

// churn runs three workers, and one after another more that are cut off for
// good, while a producer for each key enqueues its numbers in order, in
// transactions of which some commit late and some roll back.
func churn[M any](r *rig, seed uint64, keys, each int, h handler[M], enqueue func(*gen.Client, int, []int64) error) {
	for range 3 {
		work(r, framework.Config{}, h)
	}
	var producers sync.WaitGroup
	for key := range keys {
		producers.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(key)))
			for next := int64(1); next <= int64(each); {
				var numbers []int64
				for n := next; n <= min(int64(each), next+random.Int64N(12)); n++ {
					numbers = append(numbers, n)
				}
				errRollBack := errors.New("roll back")
				err := pgx.BeginFunc(r.Context(), r.Pool, func(tx pgx.Tx) error {
					err := enqueue(r.client.WithTx(tx), key, numbers)
					if random.IntN(6) == 0 {
						time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
					}
					if err == nil && random.IntN(10) == 0 {
						return errRollBack
					}
					return err
				})
				if err == nil {
					next += int64(len(numbers))
				} else if !errors.Is(err, errRollBack) {
					r.Error(err)
					return
				}
			}
		})
	}
	for range 3 {
		pool, proxy := r.proxied()
		cut := make(chan bool)
		var once sync.Once
		stop := r.run(build(r, pool, framework.Config{DrainTimeout: time.Millisecond}, func(ctx context.Context, job *framework.Job[M]) error {
			err := h(ctx, job)
			once.Do(func() { proxy.Close(); close(cut) })
			return err
		}))
		r.Must(enqueue(r.client, keys+int(time.Now().UnixNano()%1e9), []int64{1}))
		select {
		case <-cut:
		case <-time.After(time.Second): // the others took everything
		}
		_ = stop()
	}
	producers.Wait()
}

func (b *keyBook) expectAll(keys, each int) {
	b.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	for key := range keys {
		for n := range each {
			if !b.done[fmt.Sprint(key, "/", n+1)] {
				b.Fatalf("message %d of key %d never succeeded", n+1, key)
			}
		}
	}
	if log := b.log.String(); strings.Contains(log, "deadlock") {
		b.Error("there was a deadlock")
	}
}

func TestOrderHoldsUnderChurn(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t)
			const keys, each = 12, 60
			book := newKeyBook(r, seed)
			churn(r, seed, keys, each, func(ctx context.Context, job *framework.Job[gen.Serial]) error {
				return book.handle(ctx, job.Message.Account, job.Message.N, true)
			}, func(client *gen.Client, key int, numbers []int64) error {
				_, err := client.Serial.EnqueueMany(t.Context(), mapped(numbers, func(n int64) gen.SerialParams { return gen.SerialParams{Account: fmt.Sprint(key), N: n} }))
				return err
			})
			r.untilDrained("serial")
			if book.expectAll(keys, each); book.peak != 1 {
				t.Errorf("%d handlers of one key ran at once", book.peak)
			}
		})
	}
}

func TestKeyConcurrencyHoldsUnderChurn(t *testing.T) {
	r := newRig(t)
	const keys, each = 8, 150
	book := newKeyBook(r, 7)
	churn(r, 7, keys, each, func(ctx context.Context, job *framework.Job[gen.Shared]) error {
		return book.handle(ctx, fmt.Sprint(job.Message.Account), job.Message.N, false)
	}, func(client *gen.Client, key int, numbers []int64) error {
		_, err := client.Shared.EnqueueMany(t.Context(), mapped(numbers, func(n int64) gen.SharedParams { return gen.SharedParams{Region: "eu", Account: int64(key), N: n} }))
		return err
	})
	r.untilDrained("shared")
	if book.expectAll(keys, each); book.peak != 3 {
		t.Errorf("%d handlers of one key ran at once", book.peak)
	}
}

func TestNoKeyHoldsUpAnother(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.serial SELECT 'slow', generate_series(1, 5000);
		INSERT INTO queue.serial VALUES ('broken', 1), ('broken', 2), ('broken', 3);
		INSERT INTO queue.serial (account, n, q_due_at) VALUES ('delayed', 1, now() + interval '1 hour'), ('delayed', 2, now());
		INSERT INTO queue.serial SELECT repeat(md5(k::text), 300), n FROM generate_series(1, 20) k, generate_series(1, 3) n`)
	finish := make(chan bool)
	defer close(finish)
	work(r, concurrency("serial", 10), func(_ context.Context, job *framework.Job[gen.Serial]) error {
		if m := job.Message; m.Account == "slow" {
			<-finish
		} else if m.Account == "broken" && m.N < 3 {
			return framework.Fail(nil)
		}
		return nil
	})
	const left = "SELECT string_agg(account || n || q_state, ' ' ORDER BY q_id) FROM queue.serial WHERE account <> 'slow'"
	r.untilSQL("("+left+") = $1", "broken1dead broken2queued broken3queued delayed1queued delayed2queued")

	r.Exec("DELETE FROM queue.serial WHERE account IN ('broken', 'delayed') AND n = 1") // by hand
	r.untilSQL("("+left+") = $1", "broken2dead broken3queued")
	r.Exec("DELETE FROM queue.serial WHERE account = 'slow' AND n > 1")
}

func TestLateCommitIsNotOvertaken(t *testing.T) {
	r := newRig(t)
	handle, jobs := forward[gen.Serial](4)
	work(r, framework.Config{}, handle)
	r.Exec("INSERT INTO queue.serial VALUES ('other', 0)")
	await(r, jobs)
	// The first lies far behind the anchor, where only a head sweep looks.
	r.Exec("INSERT INTO queue.serial (account, n, q_due_at) VALUES ('a', 1, '2001-01-01'), ('a', 2, now()); NOTIFY qgen_queue, 'serial'")
	if first, second := await(r, jobs).Message.N, await(r, jobs).Message.N; first != 1 || second != 2 {
		t.Errorf("the order is %d, %d", first, second)
	}
}

func TestDeadMessageFreesItsKeysRoom(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.shared SELECT 'eu', 1, generate_series(1, 7)")
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Shared]) error { return framework.Fail(nil) })
	r.untilDrained("shared")
	r.expect("7", "SELECT count(*) FROM queue.shared WHERE q_state = 'dead' AND q_attempt = 1")
}

func TestKeyCanGoOnPastADeadHead(t *testing.T) {
	r := newRig(t)
	r.fill("lenient", 3)
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Lenient]) error {
		if job.Message.N == 1 {
			return framework.Fail(nil)
		}
		return nil
	})
	r.untilDrained("lenient")
	r.expect("1dead 2done 3done", "SELECT string_agg(concat(n, q_state), ' ' ORDER BY q_finished_at) FROM queue.lenient")
}
