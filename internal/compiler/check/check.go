// Package check turns a project's declarations into a model.Schema, or into
// the list of everything that is wrong with them.
//
// It first collects what all files declare, so that order does not matter,
// then builds types and queues, and last looks for names that collide.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// checker holds the state of one run.
type checker struct {
	schema *model.Schema
	errs   diag.List

	tables     map[string]*table
	types      map[name]*userType
	later      []*parse.Statement // those that amend a declaration
	outsiders  []*parse.Statement // the application's, in the schema folder
	checkNames map[string]bool
	// hidden has the application's namespaces and relations, and is true for
	// those that are built on a queue.
	hidden map[name]bool
	// unread holds the words of statements that did not parse. A name among
	// them may well be declared there, so it is not reported as unknown.
	unread map[string]bool
	// readable follows the tables that a condition can read.
	readable *condition.Schema
	skipped  Skipped
}

func newChecker(namespace string) *checker {
	c := &checker{
		schema:     &model.Schema{Namespace: namespace},
		tables:     map[string]*table{},
		types:      map[name]*userType{},
		hidden:     map[name]bool{},
		checkNames: map[string]bool{},
		unread:     map[string]bool{},
	}
	c.readable = condition.NewSchema(namespace, declarations{c})
	return c
}

// Project reads and checks a project's declarations. Its error is a diag.List.
func Project(p *project.Project) (*model.Schema, error) {
	checked, err := Read(p)
	return checked.Schema, err
}

// Checked is a project's schema, with what the user's own queries are checked against.
type Checked struct {
	Schema  *model.Schema
	Tables  *condition.Schema
	Skipped Skipped
}

// Read is [Project] with all that it has found.
func Read(p *project.Project) (Checked, error) {
	c := newChecker(p.Namespace)
	declarations, err := source.List(p.Dir, p.Schema)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.errs.Addf(diag.Pos{File: p.Schema}, "cannot read the folder: %v", err)
	}
	for i, name := range slices.Concat(p.AppSchema, declarations) {
		file, err := source.Read(p.Dir, name)
		if list, failed := errors.AsType[diag.List](err); failed {
			c.errs = append(c.errs, list...)
			continue
		}
		c.collect(file, i >= len(p.AppSchema))
	}
	schema, err := c.build(p.Schema, p.Types)
	return Checked{schema, c.readable, c.skipped}, err
}

// SQL checks declarations given as text, which errors call schema.sql.
func SQL(namespace, text string) (*model.Schema, error) {
	file, err := source.Decode("schema.sql", []byte(text))
	if err != nil {
		return nil, err
	}
	c := newChecker(namespace)
	c.collect(file, true)
	return c.build(file.Name, nil)
}

func (c *checker) build(origin string, overrides []project.TypeOverride) (*model.Schema, error) {
	for _, s := range c.later {
		c.amend(s)
	}
	for _, s := range c.outsiders {
		c.checkOutsider(s, c.target(s))
	}
	for _, n := range slices.SortedFunc(maps.Keys(c.types), compareNames) {
		if n.Namespace == c.schema.Namespace {
			c.buildType(c.types[n])
		}
	}
	for _, n := range slices.Sorted(maps.Keys(c.tables)) {
		c.schema.Queues = append(c.schema.Queues, c.buildQueue(c.tables[n]))
	}
	c.refuseUnusedResults()
	c.linkFollowUps()
	c.checkConditions()
	slices.SortFunc(c.schema.Enums, func(a, b *model.Enum) int {
		return compareNames(name{Namespace: a.Namespace, Local: a.Name}, name{Namespace: b.Namespace, Local: b.Name})
	})
	slices.SortFunc(c.schema.Domains, func(a, b *model.Domain) int {
		return compareNames(name{Namespace: a.Namespace, Local: a.Name}, name{Namespace: b.Namespace, Local: b.Name})
	})
	if len(c.tables) == 0 && len(c.errs) == 0 {
		c.errs.Addf(diag.Pos{File: origin}, "no queue is declared; add a .sql file with a table in the %s namespace, such as CREATE TABLE %[1]s.send_email (recipient text NOT NULL);", c.schema.Namespace)
	} else {
		c.attachGoTypes(overrides)
	}
	c.checkShards()
	c.checkGoNames()
	if err := c.errs.Err(); err != nil {
		return nil, err
	}
	return c.schema, nil
}

// site is a statement and what it declares. Every error about a declaration
// goes through one, which keeps them in one grammar.
type site struct {
	*parse.Statement
	subject string
	ours    bool // in the queues' namespace
	errs    *diag.List
}

func (c *checker) site(s *parse.Statement, subject name) site {
	return site{s, subject.String(), subject.Namespace == c.schema.Namespace, &c.errs}
}

func (s site) errorf(location int32, format string, args ...any) {
	s.errs.Addf(s.Pos(location), "%s: %s", s.subject, fmt.Sprintf(format, args...))
}

// column is the same site, about one of the table's columns.
func (s site) column(column string) site {
	s.subject += "." + quote(column)
	return s
}

// name is the name of a table or type. One that is written with no namespace is the application's.
type name = condition.Name

func compareNames(n, other name) int {
	return cmp.Or(strings.Compare(n.Local, other.Local), strings.Compare(n.Namespace, other.Namespace))
}
