package load

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// maxProblems is how many problems end the reading.
const maxProblems = 20

// Problem is a fault in the input, with its cause and its fix.
type Problem struct {
	Line   int    // zero for the whole file
	Column string // empty for the whole message
	Text   string
}

// Problems is what is wrong with a file. None of its messages was enqueued.
type Problems struct {
	File string
	List []Problem
}

func (p *Problems) Error() string {
	lines := []string{"nothing was enqueued:"}
	for _, problem := range p.List[:min(len(p.List), maxProblems)] {
		place := p.File
		if problem.Line > 0 {
			place += ":" + strconv.Itoa(problem.Line)
		}
		if problem.Column != "" {
			place += ": column " + strconv.Quote(problem.Column)
		}
		lines = append(lines, plaintext.Line(place+": "+problem.Text))
	}
	if p.full() {
		lines = append(lines, fmt.Sprintf("reading stopped at %d problems; there may be more", maxProblems))
	}
	return strings.Join(lines, "\n")
}

func (p *Problems) add(line int, column, text string) {
	p.List = append(p.List, Problem{line, column, text})
}

func (p *Problems) full() bool { return len(p.List) >= maxProblems }

// errStop ends the reading after a problem that leaves the rest unreadable.
var errStop = errors.New("the rest cannot be read")

func (r *reader) stop(line int, text string) error {
	r.problems.add(line, "", text)
	return errStop
}

// quote shows the start of a user's text.
func quote(text string) string { return strconv.Quote(plaintext.Cut(text, 60)) }
