package tell

// The most that waits to be told.
const (
	mostOutcomes = 10_000
	mostBytes    = 32 << 20
)

// backlog is the outcomes that wait, in their order.
type backlog struct {
	routine, failures line
	added             int
	dropped           dropped
}

// dropped counts outcomes that were not told.
type dropped struct{ routine, failures int }

type line struct {
	outcomes []numbered
	bytes    int
}

type numbered struct {
	Outcome
	number int
}

func (l *line) pop() Outcome {
	first := l.outcomes[0].Outcome
	l.outcomes[0], l.outcomes, l.bytes = numbered{}, l.outcomes[1:], l.bytes-first.bytes
	return first
}

// fits reports whether there is room for an outcome beside those of some lines. Alone, any fits.
func fits(o *Outcome, lines ...*line) bool {
	count, bytes := 0, o.bytes
	for _, l := range lines {
		count, bytes = count+len(l.outcomes), bytes+l.bytes
	}
	return count == 0 || count < mostOutcomes && bytes <= mostBytes
}

// add keeps an outcome if there is room, which for a failure it makes by dropping routine ones.
func (b *backlog) add(o Outcome) {
	to := &b.failures
	switch {
	case o.routine && !fits(&o, &b.routine, &b.failures):
		b.dropped.routine++
		return
	case o.routine:
		to = &b.routine
	case !fits(&o, &b.failures):
		b.dropped.failures++
		return
	}
	for !fits(&o, &b.routine, &b.failures) {
		b.routine.pop()
		b.dropped.routine++
	}
	b.added++
	to.outcomes, to.bytes = append(to.outcomes, numbered{o, b.added}), to.bytes+o.bytes
}

// next takes the oldest outcome or, if time is short, the oldest failure.
func (b *backlog) next(hurried bool) (Outcome, bool) {
	switch routine, failures := b.routine.outcomes, b.failures.outcomes; {
	case len(failures) > 0 && (hurried || len(routine) == 0 || failures[0].number < routine[0].number):
		return b.failures.pop(), true
	case len(routine) > 0:
		return b.routine.pop(), true
	}
	return Outcome{}, false
}

// abandon drops all that waits.
func (b *backlog) abandon() {
	b.dropped.routine += len(b.routine.outcomes)
	b.dropped.failures += len(b.failures.outcomes)
	b.routine, b.failures = line{}, line{}
}
