package check

import (
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/store/model"
)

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
			if older := s.WithoutNewerClauses(); older != nil && !c.ns.reserved(c.ns.target(older).Namespace) {
				s = older
			}
		}
		c.app.skipped.note(s)
		if s.Node == nil {
			if declares {
				c.declared.syntaxError(s)
			}
			continue
		}
		switch target := c.ns.target(s); {
		case !c.ns.reserved(target.Namespace):
			if declares {
				c.app.outsiders = append(c.app.outsiders, s)
			}
			c.declared.trackAppType(s, target, declares)
			if c.app.follow(s, target) {
				app = append(app, s)
			}
		case !declares:
		case target.Namespace == runtimeNamespace:
			c.errs.Addf(s.Pos(0), "the namespace qgen holds qgen's own tables; declare queues in %s", c.ns)
		default:
			c.declared.declare(s, target)
		}
	}
	if len(app) > 0 {
		c.files = append(c.files, model.AppFile{File: file.Name, SQL: script.Only(app)})
	}
}
