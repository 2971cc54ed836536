//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// schedule says what a run is to do. It goes on until it has had both its messages and its faults.
type schedule struct {
	Seed     uint64
	Messages int64
	Faults   int
	Kinds    []string // of injectors; each comes once before any comes again
	Citus    bool
	Without  string // a key of sabotages, or empty
	Dir      string // for the history and the workers' log
	Patience time.Duration
	Logf     func(format string, args ...any)
}

// injectors are those that its servers allow.
func (s *schedule) injectors() map[string]injector {
	all := maps.Clone(injectors)
	if s.Citus {
		maps.Copy(all, citusInjectors)
		maps.DeleteFunc(all, func(kind string, _ injector) bool { return slices.Contains(notOnCitus, kind) })
	}
	return all
}

func (s *schedule) allKinds() []string { return slices.Sorted(maps.Keys(s.injectors())) }

type run struct {
	schedule
	random    *rand.Rand
	cluster   *cluster
	branch    *branch
	fleet     *fleet
	producers *producers
	history   *history.Reader
	faults    []verdict.Fault
	gauges    gauges
	purged    purged
	slowest   history.Queue  // the last queue to resume
	holders   sync.WaitGroup // of open transactions
	// afterwards, if set, tidies up after a fault once work has resumed.
	afterwards func() error
}

// perform carries out a schedule on a server of its own. If a fault cannot be injected, it returns the error with a verdict on the run so far.
func perform(ctx context.Context, s schedule) (v verdict.Verdict, sampled []verdict.Gauge, err error) {
	r := &run{
		schedule: s, random: rand.New(rand.NewPCG(s.Seed, 0)),
		gauges: gauges{tables: map[string][]float64{}}, purged: purged{map[verdict.Name]string{}, map[int64]string{}},
	}
	if r.cluster, err = startCluster(ctx, s.Citus); err != nil {
		return v, nil, err
	}
	defer func() { err = errors.Join(err, r.cluster.close()) }()
	closeAll, err := r.open(ctx)
	defer closeAll()
	if err != nil {
		return v, nil, err
	}
	producing, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	for i, stream := range streams {
		group.Go(func() { r.producers.produce(producing, stream, rand.New(rand.NewPCG(s.Seed, uint64(i+1)))) })
	}
	group.Go(func() { r.producers.produceSagas(producing) })
	group.Go(func() { r.producers.produceErrands(producing) })
	cutShort := r.injectAll(ctx)
	stop()
	group.Wait()
	r.holders.Wait()
	cutShort = errors.Join(cutShort, r.fleet.crowd.end(syscall.SIGTERM))
	r.Logf("%s draining", time.Now().Format(time.TimeOnly))
	evidence, err := r.finish(context.WithoutCancel(ctx))
	if err == nil {
		err = dossier{evidence, r.gauges.all()}.store(s.Dir)
	}
	if err == nil {
		r.Logf("%s judging", time.Now().Format(time.TimeOnly))
		v, sampled, err = judge(s.Dir)
	}
	return v, sampled, errors.Join(cutShort, err)
}

// open migrates, and starts the workers.
func (r *run) open(ctx context.Context) (closeAll func(), err error) {
	var closers []func()
	closeAll = func() {
		for _, c := range slices.Backward(closers) {
			c()
		}
	}
	if r.branch, err = openBranch(); err == nil {
		err = errors.Join(r.branch.apply(ctx, r.cluster.primary.URL()), execute(ctx, r.cluster.primary,
			"CREATE TABLE public.effects (n bigint); CREATE TABLE public.bookings (n bigint); ALTER TABLE queue.log ADD CHECK (pad IS NULL)"))
	}
	if err != nil {
		return closeAll, err
	}
	p, path := new(producers), filepath.Join(r.Dir, historyFile)
	r.fleet = &fleet{role: role{URL: r.cluster.url, History: path, Without: r.Without}, workers: make([]*process, 3)}
	// pgx takes 15 s to close a silent connection, and its place is taken meanwhile.
	if p.pool, err = pgxpool.New(ctx, r.cluster.url+"&pool_max_conns=70&connect_timeout=1"); err != nil {
		return closeAll, err
	}
	p.client, r.producers = gen.NewClient(p.pool).WithNodes(ctx, framework.Nodes{}), p
	if p.every = tick; r.Citus {
		p.every = 2 * tick // or three servers would use up two cores
	}
	var errs [3]error
	p.history, errs[0] = history.Append(path)
	r.history, errs[1] = history.Follow(path)
	r.fleet.log, errs[2] = os.Create(filepath.Join(r.Dir, "workers.log"))
	closers = append(closers, p.pool.Close, r.fleet.close, func() { _, _ = p.history.Close(), r.history.Close() })
	err = errors.Join(errs[:]...)
	for place := 0; place < len(r.fleet.workers) && err == nil; place++ {
		err = r.fleet.start(place)
	}
	if err == nil {
		err = r.fleet.startCrowd()
	}
	return closeAll, err
}

// A fault excuses repeats until work has had time to resume. So now and then there is a lull, in which nothing excuses one.
const lullEvery, lull = 100, 10 * time.Second

// injectAll causes one fault at a time, and lets work resume after each.
func (r *run) injectAll(ctx context.Context) error {
	if err := r.awaitResumption(ctx, &verdict.Fault{Ended: time.Now()}); err != nil {
		return err
	}
	var kinds []string
	for len(r.faults) < r.Faults || r.producers.acknowledged.Load() < r.Messages {
		if len(kinds) == 0 {
			kinds = slices.Clone(r.Kinds)
			r.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		if r.last(0, 0.4); len(r.faults)%lullEvery == lullEvery-1 {
			time.Sleep(lull)
		}
		f := verdict.Fault{Name: kinds[0], Began: time.Now()}
		kinds = kinds[1:]
		err := r.injectors()[f.Name](r, ctx, &f)
		if f.Ended = time.Now(); err == nil {
			err = r.awaitResumption(ctx, &f)
		}
		resumed := time.Since(f.Ended)
		if r.afterwards != nil {
			err, r.afterwards = errors.Join(err, r.afterwards()), nil
		}
		if f.Killed {
			time.Sleep(time.Until(f.Began.Add(verdict.RecoverWithin))) // no other fault is to delay its messages
		}
		r.faults = append(r.faults, f)
		if err = errors.Join(err, r.takeStock(ctx)); err != nil {
			return fmt.Errorf("fault %d, %s: %w", len(r.faults), f.Name, err)
		}
		r.Logf("%s fault %3d: %-12s for %4.1f s, resumed in %3.1f s, %-7s last; %d messages; %.1f MB", f.Began.Format("15:04:05.000"), len(r.faults), f.Name,
			f.Ended.Sub(f.Began).Seconds(), resumed.Seconds(), r.slowest, r.producers.acknowledged.Load(), r.gauges.allTables[len(r.faults)-1])
	}
	return nil
}

// takeStock comes after each fault.
func (r *run) takeStock(ctx context.Context) error {
	return direct(ctx, r.cluster.primary, func(conn *pgx.Conn) (err error) {
		if len(r.faults)%purgeEvery == 0 {
			err = r.purged.purge(ctx, conn)
		}
		return errors.Join(err, r.gauges.sample(ctx, conn, r.fleet.workers[0].megabytes()))
	})
}

// awaitResumption leaves it to the verdict to object if work does not resume.
func (r *run) awaitResumption(ctx context.Context, f *verdict.Fault) (err error) {
	if f.Alive, err = r.fleet.alive(); err != nil {
		return err
	}
	resumption := verdict.NewResumption(*f)
	for ; time.Since(f.Ended) < r.Patience && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		events, err := r.history.CatchUp()
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(events, resumption.See); i >= 0 {
			r.slowest = events[i].Queue
			return nil
		}
	}
	return ctx.Err()
}
