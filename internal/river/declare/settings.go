package declare

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// setting is a value that the program gives to a field of one of River's structs.
type setting struct {
	name  string
	value ast.Expr // or the field itself, where its value is not written out
}

// settingsOf lists those of a literal, with keys or without.
func (s *source) settingsOf(l *ast.CompositeLit) (settings []setting) {
	fields, _ := deref(s.info.TypeOf(l)).Underlying().(*types.Struct)
	for i := 0; i < len(l.Elts) && fields != nil; i++ {
		if pair, ok := l.Elts[i].(*ast.KeyValueExpr); ok {
			settings = append(settings, setting{types.ExprString(pair.Key), pair.Value})
		} else {
			settings = append(settings, setting{fields.Field(i).Name(), l.Elts[i]})
		}
	}
	return settings
}

// optsSite is a place where InsertOpts are set. Each is either read for a queue or listed.
type optsSite struct {
	at       token.Pos
	settings []setting
	variable types.Object // that holds them, if one does
	within   *types.Func  // nil outside a function
	read     bool         // by a queue, and all that it is used for
}

// visitAssignment takes in `target = value`. The value is nil if it is not written out.
func (f *finder) visitAssignment(target, value ast.Expr) {
	if opts := literal(value); opts != nil {
		f.holders[opts] = f.follow(target)
	}
	field, ok := ast.Unparen(target).(*ast.SelectorExpr)
	if !ok {
		return
	}
	if outer, ok := ast.Unparen(field.X).(*ast.SelectorExpr); ok && f.owner(outer) == "InsertOpts" {
		field, value = outer, nil // a part of UniqueOpts
	}
	if value == nil {
		value = field
	}
	switch set := (setting{field.Sel.Name, value}); f.owner(field) {
	case "InsertOpts":
		f.sites = append(f.sites, &optsSite{at: field.Pos(), settings: []setting{set}, variable: f.follow(field.X), within: f.within})
	case "Config":
		f.noteConfig(set)
	}
}

// owner names the struct of River's that has the selected field, also if that struct is embedded.
func (f *finder) owner(field *ast.SelectorExpr) string {
	selected, ok := f.info.Uses[field.Sel].(*types.Var)
	if !ok || !inRiver(selected) {
		return ""
	}
	for _, name := range []string{"InsertOpts", "Config"} {
		declared := selected.Pkg().Scope().Lookup(name)
		if declared == nil { // of a package that is not imported directly, only a part is loaded
			continue
		}
		if found, _, _ := types.LookupFieldOrMethod(declared.Type(), false, nil, selected.Name()); found == selected {
			return name
		}
	}
	return ""
}

// variable is the one that e names, or whose address it is.
func (f *finder) variable(e ast.Expr) types.Object {
	if name, ok := pointedTo(e).(*ast.Ident); ok {
		if v, ok := f.info.ObjectOf(name).(*types.Var); ok {
			return v
		}
	}
	return nil
}

// follow is like variable, for a mention whose effect is known. Any other may give the options to another kind.
func (f *finder) follow(e ast.Expr) types.Object {
	f.followed[pointedTo(e)] = true
	return f.variable(e)
}

// optsGivenAs returns the places that set the InsertOpts which the expressions stand for, and marks them as read.
func (f *finder) optsGivenAs(given []ast.Expr) (found []*optsSite) {
	for _, site := range f.sites {
		if slices.ContainsFunc(given, func(e ast.Expr) bool {
			return site.variable != nil && site.variable == f.variable(e) || literal(e) != nil && literal(e).Pos() == site.at
		}) {
			site.read, found = !f.escaped[site.variable], append(found, site)
		}
	}
	return found
}

// markRead is for an InsertOpts method, of which a queue has taken or listed everything.
func (f *finder) markRead(m *types.Func) {
	for _, site := range f.sites {
		site.read = site.read || site.within == m
	}
}

// noteUnread lists the InsertOpts that no queue has read.
func (f *finder) noteUnread(notes *diag.List) {
	for _, site := range f.sites {
		if !site.read {
			notes.Addf(f.pos(site.at), "these InsertOpts were not carried over, as their kind is not plain to see; compare them with its queue")
		}
	}
}
