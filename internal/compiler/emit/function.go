package emit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/store/row"
)

// EnqueueArguments are those of a queue's [EnqueueFunction], in the order that a new one has them.
// There are none if a plain INSERT does all that the Go client does.
func EnqueueArguments(q *model.Queue) (arguments []storage.Argument) {
	if !q.Options.Replace && q.Options.Shards <= 1 {
		return nil
	}
	for _, c := range q.Columns {
		// The insert checks lengths and domains. PostgreSQL would not pass the constant 1 as a smallint.
		t := inputType(c)
		if t.Modifiers = nil; t.Kind == model.Smallint {
			t.Kind = model.Integer
		}
		arguments = append(arguments, storage.Argument{Name: c.Name, Type: t.SQL(), Default: "NULL"})
	}
	for _, s := range settingsOf(q) {
		if s.Type != "" {
			arguments = append(arguments, s.Argument)
		}
	}
	return arguments
}

// setting is a parameter of the statements that enqueue, as a variable of the function.
type setting struct {
	storage.Argument        // with no type if callers cannot give it
	variable         string // its type and value, with %s for the argument
}

func settingsOf(q *model.Queue) (settings []setting) {
	add := func(has bool, name, sqlType, fallback, variable string) {
		if has {
			settings = append(settings, setting{storage.Argument{Name: name, Type: sqlType, Default: fallback}, variable})
		}
	}
	add(true, "q_delay", "interval", "NULL", "interval := greatest(%s, '0')")
	// The statements take it as text, which in JSON's form does not depend on DateStyle.
	add(true, "q_not_before", "timestamptz", "NULL", "text := to_json(%s) #>> '{}'")
	add(q.Options.Priorities > 1, "q_priority", "integer", "1", "integer := coalesce(%s, 1)")
	add(q.Options.Trace, "q_trace", "text", "NULL", "text := CASE WHEN octet_length(%[1]s) <= 1000 THEN %[1]s END")
	add(q.Options.Metadata, "q_metadata", "jsonb", "NULL", "jsonb := nullif(%s, '{}')")
	add(q.Options.Cron != "", "q_scheduled_at", "", "", "text := %s")
	add(true, "q_notify", "boolean", "true", "boolean := %s IS NOT FALSE")
	return settings
}

// functionView is a queue as its function's template sees it.
type functionView struct {
	statementView
	Variables             []string // declarations
	MaxBytes, MaxMetadata int
}

// EnqueueFunction is the function by which plain SQL enqueues as the Go client does, with its [EnqueueArguments] in any order.
func EnqueueFunction(namespace string, q *model.Queue, arguments []storage.Argument) (storage.Function, error) {
	// The body goes by place, as a column's name could be one of PL/pgSQL's own, such as found.
	place := func(name string) string {
		if i := slices.IndexFunc(arguments, func(a storage.Argument) bool { return a.Name == name }); i >= 0 {
			return fmt.Sprint("$", i+1)
		}
		return "NULL"
	}
	// The order in which columns are declared is no reason for a migration.
	var columns []*columnView
	view := functionView{MaxBytes: sqltext.MaxBytes, MaxMetadata: row.MetadataBytes}
	for i, c := range slices.SortedFunc(slices.Values(q.Columns), func(a, b *model.Column) int { return cmp.Compare(a.Name, b.Name) }) {
		column := &columnView{Column: c, stored: c.Name, slug: fmt.Sprint("q_column_", i+1)}
		columns = append(columns, column)
		view.Variables = append(view.Variables, column.Alias()+" "+inputType(c).SQL()+" := "+column.Insert(place(c.Name)))
	}
	for _, s := range settingsOf(q) {
		view.Variables = append(view.Variables, s.Name+" "+fmt.Sprintf(s.variable, place(s.Name)))
	}
	view.queueView = newQueueView(namespace, q, columns)

	var head, body strings.Builder
	t, err := fillSlots(option.SlotsOf(q))
	if err == nil {
		err = cmp.Or(t.ExecuteTemplate(&head, "function variables", view), t.ExecuteTemplate(&body, "function", view))
	}
	bound, unbound := bind(body.String(), settingsOf(q))
	if err := cmp.Or(err, unbound); err != nil {
		return storage.Function{}, fmt.Errorf("a bug in qgen: the function of %s: %w", view.Table, err)
	}
	// As a set, it is called once by SELECT (f()).*, and not once for each column.
	returns := "TABLE (q_id bigint, q_duplicate boolean) ROWS 1"
	if len(q.Unique) > 0 && !q.Options.Replace {
		// A plan for finding the twin that was kept from when the table was empty would read all of it.
		returns += " SET plan_cache_mode = force_custom_plan"
	}
	return storage.Function{Suffix: storage.EnqueueFunction, Arguments: arguments, Returns: returns, Body: head.String() + bound}, nil
}

// inputs matches a quoted name, which is to stay as it is, and what a statement gets from outside.
var inputs = regexp.MustCompile(`"[^"\n]*"|sqlc\.n?arg\((\w+)\)|statement_timestamp\(\)`)

// bind puts the function's variables in place of parameters, and of the time of the
// statement: in a function that is the caller's, which can have begun long before.
func bind(sql string, settings []setting) (bound string, err error) {
	bound = inputs.ReplaceAllStringFunc(sql, func(match string) string {
		name := inputs.FindStringSubmatch(match)[1]
		switch {
		case match[0] == '"':
			return match
		case name == "":
			name = "q_now"
		case !slices.ContainsFunc(settings, func(s setting) bool { return s.Name == name }):
			err = fmt.Errorf("settingsOf lacks the parameter %s", name)
		}
		return "q_input." + name
	})
	return bound, err
}

// ExpireAfter is the text of the queue's option, and empty if it has none.
func (f functionView) ExpireAfter() string {
	if f.Options.ExpireAfter == 0 {
		return ""
	}
	return sqltext.Interval(f.Options.ExpireAfter)
}

// Declared is the text of one of the queue's options.
func (f functionView) Declared(name string) string { return option.TextsOf(f.Queue)[name] }

// ShardNotice is the notification for a shard, with %s for its value.
func (f functionView) ShardNotice() string { return notice.Payload(notice.Shard, f.Name+" %s") }
