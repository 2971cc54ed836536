package check

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/store/model"
)

// runtimeNamespace holds qgen's own tables.
const runtimeNamespace = "qgen"

// harmless are the psql commands that cannot change what a file declares.
var harmless = strings.Fields(`\restrict \unrestrict \connect \c \encoding \set \unset \pset \echo \qecho \timing`)

// collect sorts a file's statements into the queues' and the application's.
// Only a file of the schema folder declares queues, or can be in error.
func (c *checker) collect(file *source.File, declares bool) {
	script := parse.File(file)
	for _, command := range script.Commands {
		if declares && !slices.Contains(harmless, command.Name) {
			c.errs.Addf(command.Pos, "qgen does not run the psql command %s; remove it: every .sql file in the schema folder is read", command.Name)
		}
	}
	var app []*parse.Statement
	for _, s := range script.Statements {
		if s.Node == nil {
			if older := s.WithoutNewerClauses(); older != nil && !c.reserved(c.target(older).Namespace) {
				s = older
			}
		}
		c.skipped.note(s)
		if s.Node == nil {
			if declares {
				c.syntaxError(s)
			}
			continue
		}
		switch target := c.target(s); {
		case !c.reserved(target.Namespace):
			if declares {
				c.outsiders = append(c.outsiders, s)
			}
			c.trackAppType(s, target, declares)
			if c.forSQLC(s, target) {
				app = append(app, s)
				c.readable.Follow(s.Node)
			} else if c.hidden[target] {
				c.skipped = append(c.skipped, skip{s.Pos(0), []string{target.Local}, "it is built on a queue; read the queue itself"})
			}
		case !declares:
		case target.Namespace == runtimeNamespace:
			c.errs.Addf(s.Pos(0), "the namespace qgen holds qgen's own tables; declare queues in %s", c.schema.Namespace)
		default:
			c.declare(s, target)
		}
	}
	if len(app) > 0 {
		c.schema.App = append(c.schema.App, model.AppFile{File: file.Name, SQL: script.Only(app)})
	}
}

func (c *checker) reserved(namespace string) bool {
	return namespace == c.schema.Namespace || namespace == runtimeNamespace
}

func (c *checker) syntaxError(s *parse.Statement) {
	c.errs = append(c.errs, s.Syntax)
	for _, word := range words(s.Text) {
		c.unread[word] = true
	}
}

// declare takes in a statement about the queues' namespace.
func (c *checker) declare(s *parse.Statement, target name) {
	at := c.site(s, target)
	if target.Local == "" {
		at.subject = target.Namespace
	}
	checkIdentifiers(at)
	switch node := s.Node.Node.(type) {
	case *pg.Node_CreateStmt:
		if c.unclaimed(at, target) {
			c.tables[target.Local] = newTable(at, node.CreateStmt)
		}
	case *pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_CompositeTypeStmt:
		if c.unclaimed(at, target) {
			c.types[target] = newType(at, target)
		}
	case *pg.Node_AlterTableStmt, *pg.Node_AlterDomainStmt, *pg.Node_CommentStmt:
		c.later = append(c.later, s)
	case *pg.Node_CreateSchemaStmt:
		if len(node.CreateSchemaStmt.SchemaElts) > 0 {
			at.errorf(0, "end CREATE SCHEMA with a semicolon, and declare each queue in a statement of its own")
		}
	case *pg.Node_AlterOwnerStmt:
	default:
		if s.Node.GetCreateRangeStmt() != nil {
			c.unread[target.Local] = true
		}
		at.errorf(0, "%s", refusal(s))
	}
}

// unclaimed reports a second declaration. Tables and types share their names.
func (c *checker) unclaimed(at site, n name) bool {
	var first site
	if t := c.tables[n.Local]; t != nil {
		first = t.site
	} else if t := c.types[n]; t != nil {
		first = t.site
	} else {
		return true
	}
	at.errorf(at.Find(0, n.Namespace), "already declared at %s; rename or remove one", first.Pos(first.Find(0, n.Namespace)))
	return false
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
