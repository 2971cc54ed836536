package condition

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// scope is the names that one level of a query brings.
type scope struct {
	outer   *scope
	ctes    map[string]columns
	sources []source
	columns columns // those that need no qualifier, where a join has merged its USING columns
	message bool    // this is the condition's own level
}

// source is an item of FROM. Under an alias it has no namespace.
type source struct {
	name    Name
	columns columns
}

func (s *scope) add(other *scope) {
	s.sources, s.columns = append(s.sources, other.sources...), s.columns.concat(other.columns)
}

func (s *scope) source(qualifier []string) *source {
	want := NameOf(qualifier...)
	for ; s != nil; s = s.outer {
		for i, src := range s.sources {
			if src.name == want || len(qualifier) == 1 && src.name.Local == want.Local {
				return &s.sources[i]
			}
		}
	}
	return nil
}

// visible lists the names of every source and column in reach.
func (s *scope) visible() (sources []string, all columns) {
	for ; s != nil; s = s.outer {
		for _, src := range s.sources {
			sources = append(sources, src.name.Local)
		}
		all = all.concat(s.columns)
	}
	return sources, all
}

var systemColumns = strings.Fields("tableoid xmin cmin xmax cmax ctid")

// column resolves a reference. A star has an empty name, and no type.
func (c *checker) column(s *scope, ref *pg.ColumnRef) catalog.Type {
	parts := pgparse.Strings(ref.Fields)
	name, qualifier := parts[len(parts)-1], parts[:len(parts)-1]
	if len(qualifier) == 0 {
		return c.bareColumn(s, name, ref.Location)
	}
	src := s.source(qualifier)
	if src == nil {
		sources, _ := s.visible()
		c.fail(ref.Location, "no table here is called %s%s", sqltext.Name(qualifier...), diag.Expected(qualifier[len(qualifier)-1], sources))
		return catalog.Type{}
	}
	if i := src.columns.index(name); i >= 0 {
		return c.read(src.columns.list[i], ref.Location)
	}
	if name != "" && !src.columns.open && !slices.Contains(systemColumns, name) {
		c.fail(ref.Location, "%s has no column %q%s", sqltext.Name(qualifier...), name, c.insteadOf(name, src.columns))
	}
	return catalog.Type{}
}

func (c *checker) bareColumn(s *scope, name string, at int32) catalog.Type {
	for level := s; level != nil; level = level.outer {
		i := level.columns.index(name)
		switch {
		case i < 0 && level.columns.open:
			return catalog.Type{}
		case i < 0:
		case columns{list: level.columns.list[i+1:]}.index(name) >= 0:
			c.fail(at, "column %q is ambiguous; write %s", name, level.spellings(name))
			return catalog.Type{}
		default:
			return c.read(level.columns.list[i], at)
		}
	}
	if name != "" && s.source([]string{name}) == nil && !slices.Contains(systemColumns, name) {
		_, all := s.visible()
		c.fail(at, "unknown column %q%s", name, c.insteadOf(name, all))
	}
	return catalog.Type{}
}

// insteadOf ends an error about a column that is not among the known ones.
func (c *checker) insteadOf(name string, known columns) string {
	return diag.Expected(name, known.names()) + c.schema.declarations.Skipped(name)
}

func (s *scope) spellings(column string) string {
	var ways []string
	for _, src := range s.sources {
		if src.columns.index(column) >= 0 {
			ways = append(ways, sqltext.Name(src.name.Local, column))
		}
	}
	if len(ways) < 2 {
		return "an alias for each"
	}
	return strings.Join(ways, " or ")
}

func (c *checker) read(col column, at int32) catalog.Type {
	if col.private {
		c.fail(at, "%s is the runtime's own; a condition can read the message's columns, and %s", col.name, strings.Join(readable, ", "))
	}
	return col.typ
}
