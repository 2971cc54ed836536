package check

import (
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// checkOutsider refuses a statement in the schema folder that is the
// application's by its name, but was plainly meant for a queue.
func (a *application) checkOutsider(d *declarations, s *parse.Statement, target name) {
	if set := s.Node.GetVariableSetStmt(); set.GetName() == "search_path" {
		if len(set.Args) > 0 && set.Args[0].GetAConst().GetSval().GetSval() == string(a.ns) {
			d.errs.Addf(s.Pos(0), "qgen does not follow search_path; remove this and write each name in full, as in %s.send_email", string(a.ns))
		}
		return
	}
	options := s.Node.GetCreateStmt().GetOptions()
	for _, cmd := range s.Node.GetAlterTableStmt().GetCmds() {
		options = append(options, cmd.GetAlterTableCmd().GetDef().GetList().GetItems()...)
	}
	for _, node := range options {
		if o := node.GetDefElem(); option.Known(o.GetDefname()) {
			d.site(s, target).errorf(targetRelation(s.Node).Location,
				"has the queue option %s but is outside the queues' namespace; name it %s, or set namespace in qgen.yaml",
				o.Defname, a.ns.name(target.Local))
			return
		}
	}
	a.checkSlip(d, s, target)
}

// checkSlip refuses a name whose namespace was left out or mistyped.
func (a *application) checkSlip(d *declarations, s *parse.Statement, target name) {
	_, exists := a.hidden[target]
	_, namespaceExists := a.hidden[name{Namespace: target.Namespace}]
	meant := a.ns.name(target.Local)
	at := d.site(s, target)
	switch {
	case target.Local == "":
	case target.Namespace == "public":
		amends := s.Node.GetAlterTableStmt() != nil || s.Node.GetCommentStmt() != nil || s.Node.GetIndexStmt() != nil
		if amends && !exists && d.tables[target.Local] != nil {
			at.errorf(at.Find(0, target.Local), "no such table; did you mean %s?", meant)
		}
	case !namespaceExists && diag.Suggest(target.Namespace, []string{string(a.ns)}) != "":
		at.errorf(at.Find(0, target.Namespace), "no CREATE SCHEMA declares %s; did you mean %s?", quote(target.Namespace), meant)
	}
}
