package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// report is what the provider saw.
type report struct {
	total  int
	took   time.Duration
	calls  map[string]int           // by tenant
	waited map[string]time.Duration // by each tenant's last
}

func (r report) print(out io.Writer) error {
	var text strings.Builder
	for _, plan := range plans {
		fmt.Fprintf(&text, "%-10s  weight %d  %4.1f%% of the calls\n", plan.tenant, plan.weight, 100*float64(r.calls[plan.tenant])/float64(r.total))
	}
	fmt.Fprintf(&text, "The newcomer's document waited %s, and the question %s.\n", r.waited[newcomer].Round(time.Millisecond), r.waited[""].Round(time.Millisecond))
	fmt.Fprintf(&text, "The provider was asked for %.0f tokens a second.\n", float64(r.total*tokens)/r.took.Seconds())
	_, err := io.WriteString(out, text.String())
	return err
}
