package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

type result struct {
	Scenario   string   `json:"scenario"`
	About      string   `json:"about"`
	Machine    string   `json:"machine"`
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

func (s series) peer() bool {
	return strings.HasPrefix(s.Name, "River") || strings.HasPrefix(s.Name, "graphile") || strings.HasPrefix(s.Name, "DBOS")
}

// results holds at most one result of each scenario.
type results []result

func readResults(file string) (all results, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &all)
	return all, err
}

func (all results) with(r result) results {
	if i := slices.IndexFunc(all, func(other result) bool { return other.Scenario == r.Scenario }); i >= 0 {
		return slices.Replace(all, i, i+1, r)
	}
	return append(all, r)
}

// write gives each scenario a line, which keeps the file small and its changes apart.
func (all results) write(file string) error {
	if file == "" {
		return nil
	}
	lines := make([][]byte, len(all))
	for i, r := range all {
		var err error
		if lines[i], err = json.Marshal(r); err != nil {
			return err
		}
	}
	return os.WriteFile(file, fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n"))), 0o666)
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
			case !s.peer() || value == 0:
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
		digits := strconv.FormatFloat(v, 'f', 0, 64)
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		return digits
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
