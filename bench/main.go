// Command bench measures qgen beside its peers, on one PostgreSQL server and in
// one run. It uses DATABASE_URL's server, or starts one with fsync on.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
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
		drainScenario(), lateCommitScenario(), recoveryScenario(), quotaScenario(), campaignScenario(),
		moveScenario(), orderedScenario(), hotKeyScenario(),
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
	only := flag.String("run", "", "run only the scenarios whose names match this `regexp`")
	who := flag.String("only", "", "run only the contenders whose names match this `regexp`")
	runs := flag.Int("runs", 3, "runs of each contender; the median is shown")
	quick := flag.Bool("quick", false, "one run at a tenth of the size, to see that everything works")
	jsonFile := flag.String("json", "", "also write every run's figures to this `file`")
	flag.Parse()
	match, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	wanted, err := regexp.Compile(*who)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if *quick || *runs < 1 {
		*runs = 1
	}
	server, err := openServer(ctx)
	if err != nil {
		return err
	}
	defer server.close()
	fmt.Println(server.about)

	var results []result
	for _, s := range scenarios() {
		s.contenders = slices.DeleteFunc(s.contenders, func(c contender) bool { return !wanted.MatchString(c.name) })
		if !match.MatchString(s.name) || len(s.contenders) == 0 {
			continue
		}
		r := result{Scenario: s.name, About: s.about, Contenders: make([]series, len(s.contenders))}
		for range *runs {
			for i, c := range s.contenders {
				figures, err := server.measure(ctx, order{Scenario: s.name, Contender: c.name, Quick: *quick})
				if err != nil {
					return fmt.Errorf("%s, %s: %w", s.name, c.name, err)
				}
				r.Contenders[i] = series{c.name, append(r.Contenders[i].Runs, figures)}
			}
		}
		r.print(os.Stdout)
		results = append(results, r)
	}
	if len(results) == 0 {
		return fmt.Errorf("-run: no scenario matches %q", *only)
	}
	if *jsonFile == "" {
		return nil
	}
	data, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(*jsonFile, data, 0o666)
}
