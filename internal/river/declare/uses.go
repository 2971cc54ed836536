package declare

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// use is what a program does with one type of arguments.
type use struct {
	first   token.Pos
	opts    []ast.Expr           // the InsertOpts that calls give with it
	reads   map[string]token.Pos // the fields of its river.Job that are read, each with the first place
	workers []types.Type
}

// finder walks a program for its uses of River.
type finder struct {
	*source
	notes    *diag.List
	uses     map[*types.TypeName]*use
	sites    []*optsSite
	holders  map[*ast.CompositeLit]types.Object // the variable that each literal is assigned to
	followed map[ast.Expr]bool
	escaped  map[types.Object]bool // the InsertOpts variables with a mention that was not followed
	within   *types.Func           // the function that is being walked
	saidLogs bool
}

func (s *source) findUses(notes *diag.List) *finder {
	f := &finder{
		source: s, notes: notes, uses: map[*types.TypeName]*use{},
		holders: map[*ast.CompositeLit]types.Object{}, followed: map[ast.Expr]bool{}, escaped: map[types.Object]bool{},
	}
	for _, file := range s.files {
		for _, decl := range file.Decls {
			f.within = nil
			for node := range ast.Preorder(decl) {
				f.visit(node)
			}
		}
	}
	return f
}

func (f *finder) notef(at token.Pos, format string, args ...any) {
	f.notes.Addf(f.pos(at), format, args...)
}

// of is the use of a type, or nil if that is no job's.
func (f *finder) of(t types.Type, at token.Pos) *use {
	args := jobType(t)
	if args != nil && f.uses[args] == nil {
		f.uses[args] = &use{first: at, reads: map[string]token.Pos{}}
	}
	return f.uses[args]
}

// ofJob is the use of the arguments of t, or nil if that is no river.Job of one kind.
func (f *finder) ofJob(t types.Type, at token.Pos) *use {
	if job := fromRiver(t, "Job"); job != nil && job.TypeArgs().Len() == 1 {
		return f.of(job.TypeArgs().At(0), at)
	}
	return nil
}

func (f *finder) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		f.visitFunc(node)
	case *ast.Ident:
		f.visitName(node)
	case *ast.BasicLit:
		f.noteSnoozes(node, node.Value)
	case *ast.SelectorExpr:
		f.visitField(node)
	case *ast.CallExpr:
		if callee, ok := node.Fun.(*ast.SelectorExpr); ok && inRiver(f.info.Uses[callee.Sel]) {
			f.insert(node.Args)
		}
	case *ast.CompositeLit:
		f.visitLiteral(node)
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			if plain := node.Tok == token.ASSIGN || node.Tok == token.DEFINE; plain && len(node.Lhs) == len(node.Rhs) {
				f.visitAssignment(target, node.Rhs[i])
			} else {
				f.visitAssignment(target, nil)
			}
		}
	case *ast.ValueSpec:
		for i, value := range node.Values {
			f.visitAssignment(node.Names[i], value)
		}
	case *ast.IncDecStmt:
		f.visitAssignment(node.X, nil)
	case *ast.UnaryExpr:
		if node.Op == token.AND { // as for a flag
			f.visitAssignment(node.X, nil)
		}
	}
}

func (f *finder) visitFunc(node *ast.FuncDecl) {
	if f.within, _ = f.info.Defs[node.Name].(*types.Func); f.within == nil || node.Recv == nil {
		return
	}
	switch s := f.within.Signature(); {
	case node.Name.Name == "InsertOpts":
		f.of(s.Recv().Type(), node.Pos())
	case node.Name.Name == "Work" && s.Params().Len() == 2:
		if u := f.ofJob(s.Params().At(1).Type(), node.Pos()); u != nil {
			u.workers = append(u.workers, s.Recv().Type())
		}
	}
}

func (f *finder) visitName(node *ast.Ident) {
	if field, ok := f.info.Defs[node].(*types.Var); ok && field.IsField() {
		f.noteSnoozes(node, node.Name)
	}
	used := f.info.Uses[node]
	if used == nil || used.Pkg() == nil {
		return
	}
	if fromRiver(used.Type(), "InsertOpts") != nil && !f.followed[node] {
		f.escaped[used] = true
	}
	if f.noteName(node, used); inRiver(used) {
		for t := range f.info.Instances[node].TypeArgs.Types() {
			f.of(t, node.Pos())
		}
	}
}

// visitField finds what is read of a job.
func (f *finder) visitField(node *ast.SelectorExpr) {
	job := ast.Unparen(node.X)
	if row, ok := job.(*ast.SelectorExpr); ok && row.Sel.Name == "JobRow" {
		job = row.X
	}
	if u := f.ofJob(f.info.TypeOf(job), node.Pos()); u != nil {
		if !u.reads[node.Sel.Name].IsValid() {
			u.reads[node.Sel.Name] = node.Sel.Pos()
		}
		return
	}
	// Hooks, middleware and generic code are given jobs of any kind.
	given, _ := f.variable(job).(*types.Var)
	field := f.info.Uses[node.Sel]
	if given == nil || given.Kind() != types.ParamVar || field == nil || field.Pkg() == nil || field.Pkg().Path() != riverPath+"/rivertype" {
		return
	}
	if i := slices.IndexFunc(extraColumns, func(c column) bool { return c.key == node.Sel.Name }); i >= 0 {
		f.notef(node.Sel.Pos(), "this uses the %s of a job whose kind is not plain to see; to keep it, add %s %s to those queues", node.Sel.Name, extraColumns[i].name, extraColumns[i].sqlType)
	}
}

func (f *finder) visitLiteral(node *ast.CompositeLit) {
	switch t := f.info.TypeOf(node); {
	case fromRiver(t, "InsertManyParams") != nil:
		var values []ast.Expr
		for _, set := range f.settingsOf(node) {
			values = append(values, set.value)
		}
		f.insert(values)
	case fromRiver(t, "InsertOpts") != nil && len(node.Elts) > 0:
		f.sites = append(f.sites, &optsSite{at: node.Pos(), settings: f.settingsOf(node), variable: f.holders[node], within: f.within})
	case fromRiver(t, "Config") != nil:
		for _, set := range f.settingsOf(node) {
			f.noteConfig(set)
		}
	}
}

// insert looks for a job's arguments and their options among the values that River is given together.
func (f *finder) insert(values []ast.Expr) {
	var u *use
	for _, value := range values {
		if found := f.of(f.info.TypeOf(value), value.Pos()); found != nil {
			u = found
		}
	}
	for _, value := range values {
		if u != nil && fromRiver(f.info.TypeOf(value), "InsertOpts") != nil {
			f.follow(value)
			u.opts = append(u.opts, value)
		}
	}
}
