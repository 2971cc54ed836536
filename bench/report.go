package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

type result struct {
	Scenario   string   `json:"scenario"`
	About      string   `json:"about"`
	Contenders []series `json:"contenders"`
}

type series struct {
	Name string     `json:"name"`
	Runs [][]figure `json:"runs"`
}

// quantile is the value below which the share q of values lie.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(len(sorted)-1, int(q*float64(len(sorted))))]
}

func (s series) median(name string) (float64, bool) {
	var values []float64
	for _, f := range slices.Concat(s.Runs...) {
		if f.Name == name {
			values = append(values, f.Value)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	return quantile(values, 0.5), true
}

// print shows each contender's medians, and beside a peer's how many times as large the first contender's are.
func (r result) print(w io.Writer) {
	fmt.Fprintf(w, "\n%s: %s\n", r.Scenario, r.About)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, s := range r.Contenders {
		fmt.Fprint(table, "\t", s.Name)
	}
	for _, f := range r.Contenders[0].Runs[0] {
		fmt.Fprint(table, "\n  ", f.Name)
		first, _ := r.Contenders[0].median(f.Name)
		for _, s := range r.Contenders {
			value, ok := s.median(f.Name)
			switch {
			case !ok:
				fmt.Fprint(table, "\t-")
			case !strings.HasPrefix(s.Name, "River") || value == 0:
				fmt.Fprint(table, "\t", round(value))
			default:
				fmt.Fprintf(table, "\t%s (x%s)", round(value), round(first/value))
			}
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush()
}

func round(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
