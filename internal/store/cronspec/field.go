package cronspec

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// column is one of the six fields.
type column struct {
	place        int
	name, values string
	first, last  string
	size         int
	unit, period string
}

const month, weekday = 4, 5

var columns = [...]column{
	{0, "second", "0 to 59", "0", "59", 60, "seconds", "minute"},
	{1, "minute", "0 to 59", "0", "59", 60, "minutes", "hour"},
	{2, "hour", "0 to 23", "0", "23", 24, "hours", "day"},
	{3, "day of the month", "1 to 31", "1", "31", 31, "days", "month"},
	{month, "month", "1 to 12, or jan to dec", "jan", "dec", 12, "months", "year"},
	{weekday, "day of the week", "0 to 7, where both are Sunday, or sun to sat", "sun", "sat", 7, "days", "week"},
}

// read returns a field as the parser takes it. Each item is tried alone, because
// the parser's errors do not say which one is wrong.
func (c column) read(field string) (string, error) {
	items := strings.Split(field, ",")
	for i, item := range items {
		if c.place == weekday {
			items[i] = c.sundayFirst(item)
		}
		if c.matches(items[i]) != nil {
			continue
		}
		if from, to, _ := strings.Cut(item, "-"); c.value(to) >= 0 && c.value(from) > c.value(to) {
			return "", fmt.Errorf("has %q for the %s, a range that runs backwards; write %s-%s,%s-%s", item, c.name, from, c.last, c.first, to)
		}
		return "", fmt.Errorf("has %q for the %s; use %s, in the forms *, a, a-b, */step, a-b/step and a,b", field, c.name, c.values)
	}
	return strings.Join(items, ","), nil
}

// matches lists the values that an item stands for, and is nil if it is not valid.
func (c column) matches(item string) (values []int) {
	alone := []string{"*", "*", "*", "*", "*", "*"}
	alone[c.place] = item
	fields, err := standard(alone)
	// The parser would take a range from * and ignore its end.
	if err != nil || strings.HasPrefix(item, "*-") || strings.HasPrefix(item, "?-") {
		return nil
	}
	for set := [...]uint64{fields.Second, fields.Minute, fields.Hour, fields.Dom, fields.Month, fields.Dow}[c.place] &^ star; set != 0; set &= set - 1 {
		values = append(values, bits.TrailingZeros64(set))
	}
	return values
}

// value reads a single number or name, and is -1 for anything else.
func (c column) value(word string) int {
	if values := c.matches(word); len(values) == 1 && !strings.ContainsAny(word, "-/") {
		return values[0]
	}
	return -1
}

// sundayFirst rewrites an item that has Sunday as 7, or at the end of a range.
// The parser knows it only as the week's first day.
func (c column) sundayFirst(item string) string {
	days, step, stepped := strings.Cut(item, "/")
	from, to, _ := strings.Cut(days, "-")
	switch first := c.value(from); {
	case item == "7" || item == "7-7":
		return "0"
	case from == "7" && to != "":
		return "0" + item[1:]
	case first >= 0 && to == "7", first > 0 && c.value(to) == 0:
		toSaturday := strings.Replace(item, days, from+"-6", 1)
		if n, _ := strconv.Atoi(step); !stepped || n > 0 && (7-first)%n == 0 {
			return toSaturday + ",0"
		}
		return toSaturday
	}
	return item
}

// Doubt is a step that reads as an interval which the schedule does not keep.
type Doubt struct {
	Text string
	// Overshoots is set if the step is longer than its whole field, and so does nothing.
	Overshoots bool
}

// doubtOf returns the gravest doubt about valid fields.
func doubtOf(words []string) (found *Doubt) {
	for i, word := range words {
		c := columns[i]
		for item := range strings.SplitSeq(word, ",") {
			from, text, _ := strings.Cut(item, "/")
			step, _ := strconv.Atoi(text)
			if step <= c.size && (found != nil || from != "*" || step == c.size || 2*step <= c.size) {
				continue
			}
			if c.place == weekday {
				item = c.sundayFirst(item)
			}
			var list []string
			for _, value := range c.matches(item) {
				list = append(list, strconv.Itoa(value))
			}
			found = &Doubt{Overshoots: step > c.size, Text: fmt.Sprintf(
				"the step in %q starts again each %s, so it fires only at %s %s, not every %d %s; write %[4]s if that is meant, or list the times in named schedules",
				word, c.period, c.name, strings.Join(list, ","), step, c.unit)}
		}
	}
	return found
}
