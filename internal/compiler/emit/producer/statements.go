package producer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/control/queries"
	"github.com/qgen-go/qgen/internal/store/step"
)

// statement is one that a producer sends.
type statement struct {
	Name, SQL  string
	Parameters []string // a column's is its index
}

// statements are those of a queue. One message goes as a list of one.
func (b *builder) statements(q Source) (all []statement) {
	generated := func(name, sqlcName string) {
		all = append(all, b.bind(name, cut(q.SQL, sqlcName+q.GoName), q.Parameters))
	}
	switch sharded := q.Options.Shards > 1; {
	case sharded && len(q.Unique) > 0:
		generated("draw", "Draw")
		fallthrough
	case sharded:
		generated("add", "Add")
	case len(q.Unique) > 0:
		generated("add", "Insert")
	default:
		generated("add", "EnqueueMany")
	}
	if len(q.Unique) > 0 {
		generated("twins", "Twins")
	}
	if q.Awaits {
		generated("ends", "Ends")
	}
	if len(q.StepsOf(step.Signal)) > 0 {
		s := step.TablesOf(b.namespace, q.Name).Sending("sqlc.arg(q_run)::bigint", "sqlc.arg(q_name)::text", "sqlc.arg(q_value)::text")
		all = append(all, b.bind("wake", s.Wake, nil), b.bind("signal", s.Add, nil), b.bind("state", s.State, nil))
	}
	return all
}

func (b *builder) sharedStatements() (all []statement) {
	for _, name := range []string{"Notify", "OpenRead", "OpenGroup", "SealGroup"} {
		all = append(all, b.bind(strings.ToLower(name[:1])+name[1:], cut(queries.ForProducers(), name), nil))
	}
	return all
}

// cut returns one statement of a file for sqlc.
func cut(file, name string) string {
	_, rest, _ := strings.Cut("\n"+file, "\n-- name: "+name+" :")
	_, rest, _ = strings.Cut(rest, "\n")
	sql, _, _ := strings.Cut(rest, "\n-- name: ")
	return sql
}

// pieces matches what could hide a parameter's spelling, a comment, the end, and a parameter with the type of any list that it is.
var pieces = regexp.MustCompile(`'[^']*'|"[^"]*"|(?m:^ *--.*\n)|;\s*$|sqlc\.n?arg\('?(\w+)'?\)(::\w+\[\])?`)

// unused are the parameters for which these producers have no option.
var unused = strings.Fields("q_delays q_not_befores q_priorities q_groups q_traces q_metadata_list q_scheduled_at")

// bind puts the driver's placeholders in place of sqlc's. Every argument is then text.
func (b *builder) bind(name, sql string, columns []string) statement {
	s, rest := statement{Name: name}, 0
	for _, at := range pieces.FindAllStringSubmatchIndex(sql, -1) {
		if at[2] < 0 && strings.ContainsAny(sql[at[0]:at[0]+1], `'"`) {
			continue
		}
		if s.SQL, rest = s.SQL+b.literal(sql[rest:at[0]]), at[1]; at[2] < 0 {
			continue
		}
		parameter, list := sql[at[2]:at[3]], ""
		if at[4] >= 0 {
			list = sql[at[4]:at[5]]
		}
		column := slices.Index(columns, parameter)
		if column >= 0 {
			parameter = fmt.Sprint(column)
		} else if slices.Contains(unused, parameter) {
			s.SQL += "NULL" + list
			continue
		}
		if !slices.Contains(s.Parameters, parameter) {
			s.Parameters = append(s.Parameters, parameter)
		}
		placeholder := b.placeholder(1+slices.Index(s.Parameters, parameter), parameter)
		if column >= 0 {
			// As JSON, a list takes one call to write, and its NULLs do not depend on the setting array_nulls.
			placeholder = "ARRAY(SELECT json_array_elements_text(" + placeholder + "::json))"
		}
		s.SQL += placeholder + list
	}
	s.SQL = strings.TrimSpace(s.SQL + b.literal(sql[rest:]))
	return s
}
