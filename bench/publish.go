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

// publish rewrites the tables of the pages with figures, and draws the charts.
func (all results) publish(dir string) error {
	if len(all) == 0 {
		return errors.New("-docs needs a -json file with results")
	}
	for _, name := range []string{"benchmarks.md", "scaling.md"} {
		if err := all.fill(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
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
	return nil
}

func (all results) fill(file string) error {
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, generated.ReplaceAllFunc(page, func(part []byte) []byte {
		name := string(generated.FindSubmatch(part)[1])
		table := all.targets()
		if name != "targets" {
			table = all.summary(strings.Fields(name))
		}
		return fmt.Appendf(nil, "<!-- bench: %s -->\n%s<!-- end -->", name, table)
	}), 0o666)
}

// summary is a Markdown table for each of some scenarios, with the median of each figure that no chart shows.
func (all results) summary(scenarios []string) string {
	var tables []string
	for _, r := range all {
		if !slices.Contains(scenarios, r.Scenario) {
			continue
		}
		rows := [][]string{{"`" + r.Scenario + "`: " + r.About}}
		for _, s := range r.Contenders {
			rows[0] = append(rows[0], s.Name)
		}
		for _, f := range r.Contenders[0].Runs[0] {
			row := []string{f.Name}
			for _, s := range r.Contenders {
				value, _ := s.median(f.Name)
				row = append(row, round(value))
			}
			if !strings.Contains(f.Name, "tenth") {
				rows = append(rows, row)
			}
		}
		if len(rows) <= 5 && len(r.Contenders) > 1 {
			rows = transposed(rows)
		}
		table := ""
		for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
			table += "| " + strings.Join(row, " | ") + " |\n"
		}
		tables = append(tables, table)
	}
	return strings.Join(tables, "\n")
}

func transposed(rows [][]string) [][]string {
	columns := make([][]string, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			columns[i] = append(columns[i], cell)
		}
	}
	return columns
}
