package declare

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/qgen-go/qgen/internal/diag"
)

// use is what a program does with one type of arguments.
type use struct {
	first   token.Pos
	inserts []*ast.CompositeLit // the InsertOpts that calls give with it
	reads   map[string]bool     // the fields of its river.Job that are read
}

const needsRiver = "fails under the adapter, so a worker that calls it must change or stay in River: "

// lacking says what to do about the parts of River that do not come along.
var lacking = map[string]string{
	"ClientFromContext":       needsRiver + "give the worker a client as a field",
	"ClientFromContextSafely": needsRiver + "give the worker a client as a field",
	"JobCompleteTx":           needsRiver + "write a handler for delivery = 'transactional'",
	"RecordOutput":            needsRiver + "declare a result",
	"MetadataSet":             needsRiver + "keep the value in a table of your own",
	"ResumableStep":           needsRiver + "make each step a queue, joined by on_finish",
	"ResumableStepCursor":     needsRiver + "keep the cursor in a table of your own",
	"NewPeriodicJob":          "was not carried over; give its queue a cron option, and then remove it from River",
}

// settings says where the fields of River's Config go, which hold for all kinds and so are not read.
var settings = map[string]string{
	"MaxAttempts": "set each queue's max_attempts", "JobTimeout": "set each queue's timeout", "RetryPolicy": "set each queue's backoff",
	"Queues": "set each queue's concurrency, which is 100", "CompletedJobRetentionPeriod": "set each queue's retain",
	"ErrorHandler": "write a framework.Middleware", "Middleware": "write a framework.Middleware", "WorkerMiddleware": "write a framework.Middleware",
	"Hooks": "write a framework.Middleware", "Plugins": "write a framework.Middleware", "Schema": "pass --schema to `qgen move river`",
}

type finder struct {
	*source
	uses    map[*types.TypeName]*use
	notes   *diag.List
	claimed map[*ast.CompositeLit]bool // the InsertOpts whose kind is known
}

func (s *source) findUses(notes *diag.List) map[*types.TypeName]*use {
	f := finder{s, map[*types.TypeName]*use{}, notes, map[*ast.CompositeLit]bool{}}
	for _, file := range s.files {
		for node := range ast.Preorder(file) {
			f.visit(node)
		}
	}
	return f.uses
}

// of is the use of a type, or nil if that is no job's.
func (f finder) of(t types.Type, at token.Pos) *use {
	args := jobType(t)
	if args != nil && f.uses[args] == nil {
		f.uses[args] = &use{first: at, reads: map[string]bool{}}
	}
	return f.uses[args]
}

func (f finder) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv != nil && node.Name.Name == "InsertOpts" && node.Body != nil {
			f.of(f.info.TypeOf(node.Recv.List[0].Type), node.Pos())
			for inner := range ast.Preorder(node.Body) {
				if opts, ok := inner.(*ast.CompositeLit); ok {
					f.claimed[opts] = true
				}
			}
		}
	case *ast.Ident:
		if !inRiver(f.info.Uses[node]) {
			return
		}
		for t := range f.info.Instances[node].TypeArgs.Types() {
			f.of(t, node.Pos())
		}
		if advice := lacking[node.Name]; advice != "" {
			f.notes.Addf(f.pos(node.Pos()), "river.%s %s", node.Name, advice)
		}
	case *ast.SelectorExpr:
		if job := fromRiver(f.info.TypeOf(node.X), "Job"); job != nil && job.TypeArgs().Len() == 1 {
			if u := f.of(job.TypeArgs().At(0), node.Pos()); u != nil {
				u.reads[node.Sel.Name] = true
			}
		}
	case *ast.CallExpr:
		if callee, ok := node.Fun.(*ast.SelectorExpr); ok && inRiver(f.info.Uses[callee.Sel]) {
			f.insert(node.Args)
		}
	case *ast.CompositeLit:
		f.visitLiteral(node)
	}
}

func (f finder) visitLiteral(node *ast.CompositeLit) {
	switch t := f.info.TypeOf(node); {
	case fromRiver(t, "InsertManyParams") != nil:
		var values []ast.Expr
		for _, value := range keyed(node) {
			values = append(values, value)
		}
		f.insert(values)
	case fromRiver(t, "InsertOpts") != nil && !f.claimed[node] && len(node.Elts) > 0:
		f.notes.Addf(f.pos(node.Pos()), "these InsertOpts were not carried over, as their kind is not plain to see; compare them with its queue")
	case fromRiver(t, "Config") != nil:
		for name, value := range keyed(node) {
			if advice := settings[name]; advice != "" {
				f.notes.Addf(f.pos(value.Pos()), "Config.%s was not carried over; %s", name, advice)
			}
		}
	}
}

// insert looks for a job's arguments and their options among the values that River is given together.
func (f finder) insert(values []ast.Expr) {
	var u *use
	for _, value := range values {
		if found := f.of(f.info.TypeOf(value), value.Pos()); found != nil {
			u = found
		}
	}
	for _, value := range values {
		if opts := literal(value); u != nil && opts != nil && fromRiver(f.info.TypeOf(opts), "InsertOpts") != nil {
			u.inserts, f.claimed[opts] = append(u.inserts, opts), true
		}
	}
}
