package sqlc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// BadName is Go that does not parse. sqlc writes that for a name which Go cannot have.
type BadName struct {
	Query string // empty in the type of a table
	Line  string // of the Go
}

func (e *BadName) Error() string {
	return fmt.Sprintf("sqlc makes a name that Go does not allow, in %q; rename the query if it is a keyword of Go's, "+
		"a column with AS, or a parameter with sqlc.arg(other_name)", e.Line)
}

var (
	sourceError = regexp.MustCompile(`source error: (\d+):`)
	queryName   = regexp.MustCompile("= `-- name: (\\S+)")
)

// badName reads the failure in which sqlc prints the whole of its Go, and is nil for any other.
func badName(source, complaint string) *BadName {
	at := sourceError.FindStringSubmatch(complaint)
	if at == nil {
		return nil
	}
	number, _ := strconv.Atoi(at[1])
	found := &BadName{}
	for _, line := range strings.SplitN(source, "\n", number+1)[:min(number, strings.Count(source, "\n"))] {
		if name := queryName.FindStringSubmatch(line); name != nil {
			found.Query = name[1]
		}
		found.Line = strings.TrimSpace(line)
	}
	return found
}
