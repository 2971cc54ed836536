package check

import (
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// queueSuffixes make the names that the generated package declares for each queue.
var queueSuffixes = []string{"", "Params", "Handler", "HandlerFunc", "Client", "Queue", "Filter", "Where"}

// claim is what a Go name is derived from. The zero claim is qgen's own.
type claim struct {
	pos     diag.Pos
	subject string
}

// goScope is a set of Go names that must differ.
type goScope struct {
	errs  *diag.List
	taken map[string]claim
}

func newGoScope(errs *diag.List, own ...string) goScope {
	s := goScope{errs, map[string]claim{}}
	for _, name := range own {
		s.taken[name] = claim{}
	}
	return s
}

// take claims a name, and reports false if it was not free.
func (s goScope) take(name string, by claim) bool {
	switch first, taken := s.taken[name]; {
	case !taken:
		s.taken[name] = by
		return true
	case first == claim{}:
		s.errs.Addf(by.pos, "%s: needs the Go name %s, which the generated package has for itself; rename it", by.subject, name)
	default:
		s.errs.Addf(by.pos, "%s: needs the Go name %s, and so does %s at %s; rename one", by.subject, name, first.subject, first.pos)
	}
	return false
}

// checkGoNames finds the names that would not compile together. It skips the
// empty ones, which have been refused already.
func checkGoNames(d *declarations, s *model.Schema) {
	pkg := newGoScope(d.errs, goname.Package...)
	folded := map[string]claim{}
	// field checks the name of a queue or a limit in the client.
	field := func(goName string, by claim) {
		if goname.IsClientMethod(goName) {
			d.errs.Addf(by.pos, "%s: needs the Go name %s, and the client keeps those that begin with With or Without for its methods; rename it", by.subject, goName)
		}
		if first, taken := folded[strings.ToLower(goName)]; taken {
			d.errs.Addf(by.pos, "%s: its Go name %s differs only in case from that of %s at %s; rename one", by.subject, goName, first.subject, first.pos)
		}
		folded[strings.ToLower(goName)] = by
	}
	for _, q := range s.Queues {
		by := claim{q.Pos, name{Namespace: s.Namespace, Local: q.Name}.String()}
		checkFieldNames(d.errs, by.subject, q.Columns)
		free := q.GoName != ""
		for _, suffix := range queueSuffixes {
			free = free && pkg.take(q.GoName+suffix, by)
		}
		if q.Options.KeyRate.Count > 0 || q.Options.Fair {
			q.KeyGoName, free = q.GoName+"Key", free && pkg.take(q.GoName+"Key", by)
		}
		if checkStepNames(d, q); len(q.Steps) > 0 {
			free = free && pkg.take(q.GoName+"Run", by)
		}
		if free {
			field(q.GoName, by)
		}
	}
	for _, l := range s.Limits {
		by := claim{l.Pos, name{Namespace: s.Namespace, Local: l.Name}.String()}
		checkFieldNames(d.errs, by.subject, l.Columns)
		if l.GoName != "" && pkg.take(l.GoName+"Client", by) && (len(l.Columns) == 0 || pkg.take(l.GoName+"Key", by)) {
			field(l.GoName, by)
		}
	}
	for _, t := range d.composites() {
		result := t.composite.result
		checkFieldNames(d.errs, t.subject, result.Fields)
		if result.GoName != "" {
			pkg.take(result.GoName, claim{result.Pos, t.subject})
		}
	}
	for _, enum := range s.Enums {
		subject := name{Namespace: enum.Namespace, Local: enum.Name}.String()
		if enum.GoName == "" || !pkg.take(enum.GoName, claim{enum.Pos, subject}) {
			continue
		}
		for _, label := range enum.Labels {
			pkg.take(label.GoName, claim{enum.Pos, subject + " label " + sqltext.String(label.Value)})
		}
	}
	// The first release did not keep this name for other queues with a key, so they have it only where it is free.
	for _, q := range s.Queues {
		if _, taken := pkg.taken[q.GoName+"Key"]; len(q.Key) > 0 && !taken {
			q.KeyGoName = q.GoName + "Key"
		}
	}
}

func checkFieldNames(errs *diag.List, owner string, columns []*model.Column) {
	fields := newGoScope(errs)
	for _, col := range columns {
		if col.GoName != "" {
			fields.take(col.GoName, claim{col.Pos, owner + "." + quote(col.Name)})
		}
	}
}
