// Command bench measures qgen beside its peers, on one PostgreSQL server and in
// one run. It uses DATABASE_URL's server, or starts one with fsync on.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// scenario is one job that each contender does in turn. The first is qgen.
type scenario struct {
	name, about string
	contenders  []contender
}

type contender struct {
	name string
	run  func(context.Context, *lab) ([]figure, error)
}

type figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func scenarios() []scenario {
	return []scenario{
		pipelineScenario(), pipelineInTxScenario(),
		drainScenario(), longDrainScenario(), oldSnapshotScenario(), delayedScenario(), largeScenario(),
		steadyScenario(1), steadyScenario(6), steadyScenario(12), burstsScenario(), waveScenario(), wakeScenario(), idleScenario(),
		enqueueScenario(1), enqueueScenario(64), bulkScenario(), producersScenario(),
		anchorScenario(), wavesScenario(), repollScenario(),
		lateCommitScenario(), recoveryScenario(), quotaScenario(), campaignScenario(), moveScenario(), orderedScenario(), hotKeyScenario(),
		oneKeyScenario(), fairScenario(), newcomerScenario(), weightsScenario(), limitScenario(),
		stepsScenario(3), stepsScenario(10), oneRunScenario(), signalScenario(), sleepingScenario(), joinScenario(),
		shardsScenario(), soakScenario(),
	}
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if order := os.Getenv(orderVariable); order != "" {
		return obey(ctx, order)
	}
	which, who := regexp.MustCompile(""), regexp.MustCompile("")
	flag.TextVar(which, "run", which, "run only the scenarios whose names match this `regexp`")
	flag.TextVar(who, "only", who, "run only the contenders whose names match this `regexp`")
	runs := flag.Int("runs", 3, "runs of each contender; the median is shown")
	quick := flag.Bool("quick", false, "one tiny run of each, several at a time and with fsync off, to see that everything works")
	jsonFile := flag.String("json", "", "keep every run's figures in this `file`, beside those that it has of other scenarios")
	docs := flag.String("docs", "", "run nothing, but write the tables and charts of this `folder` from the -json file")
	profile := flag.String("profile", "", "write the last contender's CPU profile to this `file`")
	flag.Parse()
	all, err := readResults(*jsonFile)
	if err != nil {
		return err
	}
	if *docs != "" {
		return all.publish(*docs)
	}
	if *quick || *runs < 1 {
		*runs = 1
	}
	server, err := openServer(ctx, *quick)
	if err != nil {
		return err
	}
	defer server.close()
	fmt.Println(server.about)

	var ran results
	var mu sync.Mutex
	group, failed := errgroup.WithContext(ctx)
	if group.SetLimit(1); *quick {
		group.SetLimit(3) // its figures mean nothing anyway
	}
	for _, s := range scenarios() {
		s.contenders = slices.DeleteFunc(s.contenders, func(c contender) bool { return !who.MatchString(c.name) })
		if !which.MatchString(s.name) || len(s.contenders) == 0 {
			continue
		}
		group.Go(func() error {
			r, err := server.play(failed, s, *runs, order{Quick: *quick, Profile: *profile})
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			r.print(os.Stdout)
			ran, all = ran.with(r), all.with(r)
			return all.write(*jsonFile)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(ran) == 0 {
		return fmt.Errorf("no scenario matches -run %q and has a contender that matches -only %q", which, who)
	}
	if !*quick {
		fmt.Print("\n", ran.targets())
	}
	return nil
}
