package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// generated is a part of the page that is written from the results. Its opening comment names it.
var generated = regexp.MustCompile(`(?s)<!-- bench: ([^\n]*) -->\n.*?<!-- end -->`)

// publish rewrites the tables of the benchmark page, and draws its charts.
func (all results) publish(dir string) error {
	if len(all) == 0 {
		return errors.New("-docs needs a -json file with results")
	}
	file := filepath.Join(dir, "benchmarks.md")
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	page = generated.ReplaceAllFunc(page, func(part []byte) []byte {
		name := string(generated.FindSubmatch(part)[1])
		table := all.targets()
		if name != "targets" {
			table = all.summary(strings.Fields(name))
		}
		return fmt.Appendf(nil, "<!-- bench: %s -->\n%s<!-- end -->", name, table)
	})
	snapshot := chart{title: "Messages a second, with an old snapshot open", across: "thousands of messages drained"}
	workers := chart{title: "Database µs a message, at 400 a second", across: "workers"}
	for _, name := range []string{"qgen", "River"} {
		snapshot.lines = append(snapshot.lines, line{name, numbered(1, 10, func(i int64) point {
			return point{100 * float64(i), all.best("old-snapshot", name, tenth(int(i)))}
		})})
		workers.lines = append(workers.lines, line{name, numbered(0, 3, func(i int64) point {
			n := []int{1, 6, 12}[i]
			return point{float64(n), all.best(fmt.Sprint("steady-", n), name, cpuEach)}
		})})
	}
	for name, c := range map[string]chart{"old-snapshot.svg": snapshot, "workers.svg": workers} {
		if slices.ContainsFunc(c.points(), func(p point) bool { return math.IsNaN(p.y) }) {
			log.Printf("%s is not drawn, as the results lack its scenarios", name)
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(c.svg()), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(file, page, 0o666)
}

// summary is a Markdown table of some scenarios, with the main figures of each contender.
func (all results) summary(scenarios []string) string {
	var table strings.Builder
	table.WriteString("| scenario | contender | medians |\n|---|---|---|\n")
	for _, r := range all {
		about := "`" + r.Scenario + "`: " + r.About
		for _, s := range r.Contenders {
			var cells []string
			for _, f := range s.Runs[0] {
				if value, _ := s.median(f.Name); len(cells) < 3 && !slices.Contains([]string{"WAL bytes each", peakMB}, f.Name) && !strings.Contains(f.Name, "tenth") {
					cells = append(cells, f.Name+" "+round(value))
				}
			}
			if slices.Contains(scenarios, r.Scenario) {
				fmt.Fprintf(&table, "| %s | %s | %s |\n", about, s.Name, strings.Join(cells, "; "))
			}
			about = ""
		}
	}
	return table.String()
}
