// Package check turns a project's declarations into a model.Schema, or into
// the list of everything that is wrong with them.
//
// It first collects what all files declare, so that order does not matter,
// then builds types and queues, and last looks for names that collide. Each
// part keeps its own state: declarations has what is written, application the
// application's schema, and typeBuilder and constraintBuilder what is built so far.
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

// checker takes one run through its steps.
type checker struct {
	ns       namespace
	errs     diag.List
	declared *declarations
	app      *application
	files    []model.AppFile
}

func newChecker(ns namespace) *checker {
	c := &checker{ns: ns, app: &application{ns: ns, hidden: map[name]bool{}}}
	c.declared = &declarations{ns: ns, errs: &c.errs, tables: map[string]*table{}, types: map[name]*userType{}, unread: map[string]bool{}}
	c.app.readable = condition.NewSchema(string(ns), surroundings{c.declared, c.app})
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
	c := newChecker(namespace(p.Namespace))
	files, err := source.List(p.Dir, p.Schema)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.errs.Addf(diag.Pos{File: p.Schema}, "cannot read the folder: %v", err)
	}
	for i, name := range slices.Concat(p.AppSchema, files) {
		file, err := source.Read(p.Dir, name)
		if list, failed := errors.AsType[diag.List](err); failed {
			c.errs = append(c.errs, list...)
			continue
		}
		c.collect(file, i >= len(p.AppSchema))
	}
	schema, err := c.build(p.Schema, p.Types)
	return Checked{schema, c.app.readable, c.app.skipped}, err
}

// SQL checks declarations given as text, which errors call schema.sql.
func SQL(ns, text string) (*model.Schema, error) {
	file, err := source.Decode("schema.sql", []byte(text))
	if err != nil {
		return nil, err
	}
	c := newChecker(namespace(ns))
	c.collect(file, true)
	return c.build(file.Name, nil)
}

func (c *checker) build(origin string, overrides []project.TypeOverride) (*model.Schema, error) {
	d := c.declared
	for _, s := range d.later {
		d.amend(s)
	}
	for _, s := range c.app.outsiders {
		c.app.checkOutsider(d, s, c.ns.target(s))
	}
	schema, types := &model.Schema{Namespace: string(c.ns), App: c.files}, newTypeBuilder(d, c.app.skipped)
	types.buildOwn()
	schema.Limits = takeLimits(d, types)
	for _, n := range slices.Sorted(maps.Keys(d.tables)) {
		schema.Queues = append(schema.Queues, buildQueue(d, types, d.tables[n]))
	}
	schema.Enums, schema.Domains = types.sorted()
	linkSteps(d, schema)
	refuseUnusedResults(d)
	linkFollowUps(d, schema)
	linkLimits(d, schema)
	checkConditions(d, schema, c.app.readable)
	if len(d.tables) == 0 && len(c.errs) == 0 {
		c.errs.Addf(diag.Pos{File: origin}, "no queue is declared; add a .sql file with a table in the %s namespace, such as CREATE TABLE %[1]s.send_email (recipient text NOT NULL);", c.ns)
	} else {
		attachGoTypes(d, schema, overrides)
	}
	checkShards(d, schema)
	checkGoNames(d, schema)
	if err := c.errs.Err(); err != nil {
		return nil, err
	}
	return schema, nil
}

// site is a statement and what it declares. Every error about a declaration
// goes through one, which keeps them in one grammar.
type site struct {
	*parse.Statement
	subject string
	ours    bool // in the queues' namespace
	errs    *diag.List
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
