package load

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Options apply to every message of a batch.
type Options struct {
	// The messages are due at the later of Delay and At, and never in the past.
	Delay time.Duration
	At    time.Time
	// Priority is a level, from 1.
	Priority int
	// Group is the open group that the messages join, or zero.
	Group int64
	// DryRun has the database check the messages, and then rolls back.
	DryRun bool
	// Progress, if set, is told how many messages have been sent.
	Progress func(messages int)
}

// Check refuses the options that a queue's declaration does not allow.
func (o Options) Check(q *admin.Queue) error {
	if o.Group != 0 && !q.Has("groups") {
		return fmt.Errorf("%s has no groups; leave out --group, or declare it with groups = true", q.Table())
	}
	levels, err := strconv.Atoi(cmp.Or(q.Options["priorities"], "1"))
	if err != nil {
		return fmt.Errorf("read the priorities of %s: %w", q.Table(), err)
	}
	if o.Priority < 1 || o.Priority > levels {
		return fmt.Errorf("there is no priority %d, as %s declares priorities = %d; the first is 1", o.Priority, q.Table(), levels)
	}
	declared := cmp.Or(q.Options["expire_after"], "none")
	if declared == "none" {
		return nil
	}
	life, err := ParseDelay(declared)
	if err != nil {
		return fmt.Errorf("read the expire_after of %s: %w", q.Table(), err)
	}
	if wait := max(o.Delay, time.Until(o.At)); wait >= life {
		return fmt.Errorf("a message delayed by %s would never run, as the queue's expire_after is %s; shorten the delay or raise the option",
			wait.Round(time.Millisecond), declared)
	}
	return nil
}

var longUnits = regexp.MustCompile(`^(?:(\d{1,3})w)?(?:(\d{1,4})d)?(\d.*)?$`)

// ParseDelay reads a Go duration that may start with weeks and days.
func ParseDelay(text string) (time.Duration, error) {
	if m := longUnits.FindStringSubmatch(strings.ReplaceAll(text, " ", "")); m != nil && m[0] != "" {
		weeks, _ := strconv.Atoi(m[1]) // zero if there are none
		days, _ := strconv.Atoi(m[2])
		rest, err := time.ParseDuration(cmp.Or(m[3], "0"))
		if total := time.Duration(7*weeks+days)*24*time.Hour + rest; err == nil && total >= 0 {
			return total, nil
		}
	}
	return 0, errors.New("expected a duration such as 30s, 1h30m or 2d")
}
