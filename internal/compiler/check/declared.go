package check

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// declarations are the tables and types as they are written, before anything is built of them.
type declarations struct {
	ns     namespace
	errs   *diag.List
	tables map[string]*table
	types  map[name]*userType // the application's too
	later  []*parse.Statement // those that amend a declaration
	// unread holds the words of statements that did not parse. A name among
	// them may well be declared there, so it is not reported as unknown.
	unread map[string]bool
}

func (d *declarations) site(s *parse.Statement, subject name) site {
	return site{s, subject.String(), subject.Namespace == string(d.ns), d.errs}
}

func (d *declarations) syntaxError(s *parse.Statement) {
	*d.errs = append(*d.errs, s.Syntax)
	for _, word := range words(s.Text) {
		d.unread[word] = true
	}
}

// declare takes in a statement about the queues' namespace.
func (d *declarations) declare(s *parse.Statement, target name) {
	at := d.site(s, target)
	if target.Local == "" {
		at.subject = target.Namespace
	}
	checkIdentifiers(at)
	switch node := s.Node.Node.(type) {
	case *pg.Node_CreateStmt:
		if d.unclaimed(at, target) {
			d.tables[target.Local] = newTable(at, node.CreateStmt)
		}
	case *pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_CompositeTypeStmt:
		if d.unclaimed(at, target) {
			d.types[target] = newType(at, target)
		}
	case *pg.Node_AlterTableStmt, *pg.Node_AlterDomainStmt, *pg.Node_CommentStmt:
		d.later = append(d.later, s)
	case *pg.Node_CreateSchemaStmt:
		if len(node.CreateSchemaStmt.SchemaElts) > 0 {
			at.errorf(0, "end CREATE SCHEMA with a semicolon, and declare each queue in a statement of its own")
		}
	case *pg.Node_AlterOwnerStmt:
	default:
		if s.Node.GetCreateRangeStmt() != nil {
			d.unread[target.Local] = true
		}
		at.errorf(0, "%s", refusal(s))
	}
}

// unclaimed reports a second declaration. Tables and types share their names.
func (d *declarations) unclaimed(at site, n name) bool {
	var first site
	if t := d.tables[n.Local]; t != nil {
		first = t.site
	} else if t := d.types[n]; t != nil {
		first = t.site
	} else {
		return true
	}
	at.errorf(at.Find(0, n.Namespace), "already declared at %s; rename or remove one", first.Pos(first.Find(0, n.Namespace)))
	return false
}

func (d *declarations) typeNames(namespace string) []string {
	var names []string
	for n := range d.types {
		if n.Namespace == namespace {
			names = append(names, n.Local)
		}
	}
	return names
}

// composites are sorted by name.
func (d *declarations) composites() []*userType {
	var list []*userType
	for _, n := range slices.SortedFunc(maps.Keys(d.types), compareNames) {
		if d.types[n].composite != nil {
			list = append(list, d.types[n])
		}
	}
	return list
}

// reference reads an option that names a declaration of the namespace. It
// reports false if there is none, or its value has been refused.
func (d *declarations) reference(t *table, optionName string) (name, diag.Pos, bool) {
	for _, s := range t.settings {
		if parts := option.Reference(s.Value); s.Name == optionName && parts != nil {
			return condition.NameOf(append([]string{string(d.ns)}, parts...)...), s.Pos, true
		}
	}
	return name{}, diag.Pos{}, false
}

// refusal says why a statement has no place in the namespace, and what to do.
func refusal(s *parse.Statement) string {
	const elsewhere = "the namespace holds only queues, enums, domains and results; "
	switch s.Node.Node.(type) {
	case *pg.Node_IndexStmt:
		return "qgen chooses a queue's indexes, and another would slow every lease; remove CREATE INDEX"
	case *pg.Node_CreateTrigStmt, *pg.Node_RuleStmt:
		return "a trigger or rule on a queue would also run for leases and outcomes; do this work in the handler"
	case *pg.Node_CreatePolicyStmt:
		return "a policy would hide messages from workers; remove it and limit access with privileges"
	case *pg.Node_CreateFunctionStmt, *pg.Node_ViewStmt, *pg.Node_CreateSeqStmt:
		return elsewhere + "create this in one of the application's namespaces, with the application's migrations"
	case *pg.Node_CreateTableAsStmt:
		return "a queue cannot be made from a query; list its columns in CREATE TABLE"
	case *pg.Node_CreateRangeStmt:
		return elsewhere + "use separate columns or jsonb"
	case *pg.Node_GrantStmt, *pg.Node_AlterDefaultPrivilegesStmt:
		return "qgen's migrations carry no privileges; grant them with the application's migrations, or dump with --no-privileges"
	case *pg.Node_AlterEnumStmt, *pg.Node_RenameStmt, *pg.Node_DropStmt, *pg.Node_AlterObjectSchemaStmt:
		return editInstead
	case *pg.Node_InsertStmt, *pg.Node_CopyStmt:
		return "a declaration holds no messages; enqueue them from the application, or dump with --schema-only"
	}
	return elsewhere + "qgen would not run this statement, so remove it"
}

const editInstead = "declarations describe the present state; edit the CREATE statement instead, and qgen writes the migration"
