//go:build linux

// Command faults runs producers and worker processes against a private
// PostgreSQL, injects faults on a seeded schedule, and checks qgen's promises
// against what they recorded. With no flags it is the long run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// flatAfter is how many faults it takes for a trend to show.
const flatAfter = 100

func main() {
	log.SetFlags(0)
	do := command
	if text := os.Getenv(roleVariable); text != "" {
		do = func() error { return work(text) }
	}
	if err := do(); err != nil {
		log.Fatal(err)
	}
}

func command() (err error) {
	s := schedule{Patience: time.Minute, Logf: log.Printf}
	flag.Uint64Var(&s.Seed, "seed", 1, "decides the messages, and the order and lengths of the faults")
	flag.Int64Var(&s.Messages, "messages", 1_000_000, "go on until so many are acknowledged")
	flag.IntVar(&s.Faults, "faults", 200, "and until so many faults have ended")
	kinds := flag.String("kinds", "", "the faults to choose from, with commas between them (default all)")
	flag.BoolVar(&s.Citus, "citus", false, "run on a coordinator and two nodes, which are also moved between, killed and frozen; PostgreSQL has to have Citus")
	flag.StringVar(&s.Without, "without", "", "take fencing, claim or sweeps out of the workers, to see the checker object")
	keep := flag.Bool("keep", false, "leave the run's folder even if it passes")
	again := flag.String("judge", "", "run nothing, and judge again the `folder` that a run has left")
	if flag.Parse(); *again != "" {
		return report(judge(*again))
	}
	if s.Kinds = s.allKinds(); *kinds != "" {
		s.Kinds = strings.Split(*kinds, ",")
	}
	for _, kind := range s.Kinds {
		if s.injectors()[kind] == nil {
			return fmt.Errorf("-kinds: %q is not one of %s", kind, s.allKinds())
		}
	}
	if _, ok := sabotages[s.Without]; !ok && s.Without != "" {
		return fmt.Errorf("-without: %q is not fencing, claim or sweeps", s.Without)
	}
	if s.Dir, err = os.MkdirTemp("", "qgen-faults-"); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := report(perform(ctx, s)); err != nil {
		return fmt.Errorf("%w; the history and the workers' log are in %s", err, s.Dir)
	}
	if *keep {
		log.Print("the history and the workers' log are in ", s.Dir)
		return nil
	}
	return os.RemoveAll(s.Dir)
}

// report prints a verdict, and fails if there is none or it has violations.
func report(v verdict.Verdict, gauges []verdict.Gauge, err error) error {
	for _, g := range gauges {
		log.Print(byQuarter(g))
		if len(g.Samples) >= flatAfter {
			v.CheckFlat(g)
		}
	}
	if gauges != nil {
		log.Print(summary(v))
	}
	if len(v.Violations) > 0 {
		return errors.Join(err, errors.New("a promise was broken"))
	}
	return err
}

// summary gives the figures, and the first few violations of each promise.
func summary(v verdict.Verdict) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d messages acknowledged, %d successes repeated, %d left unknown, %d refused by the database\n",
		v.Acknowledged, v.Repeated, v.Unknown, v.Refusals)
	fmt.Fprintf(&out, "%d runs of the workflow were signalled, and %d errands checked\n", v.Runs, v.Errands)
	fmt.Fprintf(&out, "work resumed within %.1f s; a killed worker's messages ran again within %.1f s\n", v.Resumed.Seconds(), v.Recovered.Seconds())
	fmt.Fprintf(&out, "%d violations", len(v.Violations))
	shown := map[verdict.Promise]int{}
	for _, violation := range v.Violations {
		if shown[violation.Promise]++; shown[violation.Promise] <= 8 {
			fmt.Fprintf(&out, "\n  broken: %s: %s", violation.Promise, violation.Detail)
		}
	}
	return out.String()
}
