package schedule

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
)

var rest = backoff.Range{Min: time.Second, Max: 30 * time.Second}

// failures holds, by name, the schedules that this worker could not fire.
type failures map[string]failure

type failure struct {
	count int
	until time.Time
}

// add counts a failure, and returns how long the schedule now rests.
func (f failures) add(name string, now time.Time) time.Duration {
	count := f[name].count + 1
	wait := rest.After(count)
	f[name] = failure{count, now.Add(wait)}
	return wait
}

// resting lists the schedules that are not to be tried yet. It forgets those
// that have stopped failing, as one does that is removed or that another worker fires.
func (f failures) resting(now time.Time) (names []string) {
	for name, failed := range f {
		if now.Before(failed.until) {
			names = append(names, name)
		} else if now.Sub(failed.until) > rest.Max {
			delete(f, name)
		}
	}
	return names
}
