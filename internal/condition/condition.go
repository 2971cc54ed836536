// Package condition checks the SQL of cancel_unless, and writes it on one line.
package condition

import "fmt"

type checker struct {
	report   func(offset int, message string)
	failed   bool
	prefixes map[int32]string // what to write in front of the token at a location
}

// Check returns the condition as one line. Errors go to report, with offsets into text.
func Check(text string, report func(offset int, message string)) string {
	c := &checker{report: report}
	if _, tokens := c.parse(text); !c.failed {
		return c.oneLine(tokens)
	}
	return ""
}

func (c *checker) fail(at int32, format string, args ...any) {
	c.failed = true
	c.report(max(int(at)-len(opening), 0), fmt.Sprintf(format, args...))
}
