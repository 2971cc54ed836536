// Package producer writes the clients for languages other than Go, each as one file.
//
// A back end is a template for what follows from the declaration, and files in its own
// language for the rest. Those do what framework/internal/enqueue and codec do for Go.
package producer

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/step"
	"github.com/qgen-go/qgen/internal/text/diag"
)

//go:embed templates
var files embed.FS

// Input is what Go's client was made from.
type Input struct {
	Marker string
	Schema *model.Schema
	Queues []Source
}

// Source is a queue and its statements.
type Source struct {
	*model.Queue
	SQL        string   // as sqlc gets them
	Parameters []string // what those call each column
	Awaits     bool     // its results can be waited for
}

// backEnd is what differs between languages.
type backEnd interface {
	title() string
	// member and typeName give a field or a method, and a type, names that are free in the language.
	member(words []string) string
	typeName(name string) string
	// typeOf is the type of one value, and codec the expression that converts it.
	typeOf(v value) string
	codec(v value) string
	list(element string) string
	// placeholder spells the nth of a statement's parameters, from 1, and literal any other piece of it.
	placeholder(nth int, name string) string
	literal(sql string) string
	funcs() template.FuncMap
}

var backEnds = map[project.Language]backEnd{project.TypeScript: typeScript{}, project.Python: python{}}

// Write returns a language's file. Names that cannot be told apart in it come as a diag.List.
func Write(language project.Language, in Input) ([]byte, error) {
	b := &builder{backEnd: backEnds[language], namespace: in.Schema.Namespace}
	view := b.file(in)
	if err := b.errs.Err(); err != nil {
		return nil, err
	}
	var out strings.Builder
	t, err := template.New("").Funcs(b.funcs()).ParseFS(files, "templates/"+string(language)+".*")
	if err == nil {
		err = t.ExecuteTemplate(&out, string(language)+".tmpl", view)
	}
	if err != nil {
		return nil, fmt.Errorf("a bug in qgen: the %s producer: %w", b.title(), err)
	}
	return []byte(strings.TrimSpace(strings.ReplaceAll(out.String(), "\r\n", "\n")) + "\n"), nil
}

type fileView struct {
	Marker, Namespace, Channel string
	Enums                      []enumView
	Records                    []*recordView
	Queues                     []queueView
	Groups                     bool
	Shared                     []statement // those that are the same for every queue
	Limits                     struct{ Message, Metadata, Signal, Unread int }
}

type enumView struct {
	*model.Enum
	Type string
}

// recordView is the type of a result or of a signal.
type recordView struct {
	Type, Table, Doc string // Table names its list of fields
	Fields           []fieldView
}

type queueView struct {
	*model.Queue
	Member, Params, Client, AsyncClient, Table string
	Fields                                     []fieldView
	Result                                     *recordView // nil unless it can be waited for
	Signals                                    []signalView
	Statements                                 []statement
	ShardNotice                                string // with %s for the shard
}

// Levels are its priorities, if it has any.
func (q queueView) Levels() (levels []int) {
	for level := 1; q.Options.Priorities > 1 && level <= q.Options.Priorities; level++ {
		levels = append(levels, level)
	}
	return levels
}

type signalView struct {
	Name, Method string
	Value        *recordView // nil if it has none
}

type builder struct {
	backEnd
	namespace string
	errs      diag.List
	records   []*recordView
	types     scope
}

func (b *builder) file(in Input) fileView {
	view := fileView{Marker: in.Marker, Namespace: b.namespace, Channel: notice.Channel(b.namespace)}
	view.Limits.Message, view.Limits.Metadata, view.Limits.Signal, view.Limits.Unread = sqltext.MaxBytes, row.MetadataBytes, step.MostValueBytes, step.MostUnread
	b.types = scope{}
	for _, e := range in.Schema.Enums {
		view.Enums = append(view.Enums, enumView{e, b.claim(b.types, b.typeName(e.GoName), e.Pos, sqltext.Name(e.Namespace, e.Name))})
	}
	members := scope{}
	for i, q := range in.Queues {
		view.Queues, view.Groups = append(view.Queues, b.queue(i, q, members)), view.Groups || q.Options.Groups
	}
	view.Records, view.Shared = b.records, b.sharedStatements()
	return view
}

func (b *builder) queue(index int, q Source, members scope) queueView {
	subject := sqltext.Name(b.namespace, q.Name)
	named := func(suffix string) string { return b.claim(b.types, b.typeName(q.GoName+suffix), q.Pos, subject) }
	view := queueView{
		Queue: q.Queue, Member: b.claim(members, b.member(words(q.Name)), q.Pos, subject), Params: named("Params"), Client: named("Client"),
		Table: fmt.Sprint("_queue", index+1), Fields: b.fields(subject, q.Columns, false), Statements: b.statements(q),
		ShardNotice: notice.Payload(notice.Shard, q.Name+" %s"),
	}
	if _, is := b.backEnd.(python); is {
		view.AsyncClient = b.claim(b.types, b.typeName("Async"+q.GoName+"Client"), q.Pos, subject)
	}
	if q.Awaits {
		view.Result = b.record(q.Result)
	}
	methods := scope{}
	for _, s := range q.StepsOf(step.Signal) {
		method := b.claim(methods, b.member(append([]string{"signal"}, words(s.Name)...)), q.Pos, subject+" signal "+s.Name)
		view.Signals = append(view.Signals, signalView{s.Name, method, b.record(s.Type)})
	}
	return view
}

func (b *builder) record(r *model.Result) *recordView {
	if r == nil {
		return nil
	}
	table := "_fieldsOf" + r.GoName
	if i := slices.IndexFunc(b.records, func(known *recordView) bool { return known.Table == table }); i >= 0 {
		return b.records[i]
	}
	view := &recordView{Type: b.claim(b.types, b.typeName(r.GoName), r.Pos, r.Name), Table: table, Doc: r.Doc, Fields: b.fields(r.Name, r.Fields, true)}
	b.records = append(b.records, view)
	return view
}
