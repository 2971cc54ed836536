package emit

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// sqlTemplates are the statements of a queue with no options. Their blocks are the slots that options fill.
var sqlTemplates = template.Must(template.New("").Funcs(template.FuncMap{
	"marker":    func() string { return Marker },
	"sqlName":   sqltext.Name,
	"sqlString": sqltext.String,
	"row": func() map[string]string {
		return map[string]string{
			"Waiting": row.Waiting, "Unparked": row.Unparked, "Queued": row.Queued, "Fence": row.Fence,
			"Drawn": row.Drawn, "InLine": row.InLine, "Admitted": row.Admitted,
		}
	},
	"stage": func() map[string]string {
		return map[string]string{"New": stage.New, "Parked": stage.Parked, "Admitted": stage.Admitted, "Left": stage.Left}
	},
	"due":     row.Due,
	"suspect": row.Suspect,
	"promote": stage.Promote,
	"errors":  ending.Errors,
}).ParseFS(templateFiles, "templates/*.sql.tmpl"))

// statementView is a queue as one of its statements sees it.
type statementView struct {
	*queueView
	Success  bool // the statement stores successes
	Fails    bool // it can leave a message dead or unknown
	Optional bool // a parameter can leave its follow-ups out
}

// ForSuccess is the view of Finish and Complete.
func (s statementView) ForSuccess() statementView {
	return statementView{queueView: s.queueView, Success: true}
}

// ForRecord is the view of Record, which also stores the outcomes whose follow-ups the database refuses.
func (s statementView) ForRecord() statementView {
	return statementView{queueView: s.queueView, Fails: true, Optional: true}
}

// ForReclaim is the view of Reclaim.
func (s statementView) ForReclaim() statementView {
	return statementView{queueView: s.queueView, Fails: s.AtMostOnce()}
}

// statements renders a queue's file of statements.
func (e *emitter) statements(q *queueView) []byte {
	var out strings.Builder
	t, err := fillSlots(option.SlotsOf(q.Queue))
	if err == nil {
		err = t.ExecuteTemplate(&out, "queue.sql.tmpl", statementView{queueView: q})
	}
	e.fail("the statements of "+q.Table, err)
	return []byte(strings.TrimSpace(out.String()) + "\n")
}

func fillSlots(slots option.Slots) (*template.Template, error) {
	t, err := sqlTemplates.Clone()
	if err != nil {
		return nil, err
	}
	for name, fragment := range slots {
		if sqlTemplates.Lookup(name) == nil {
			return nil, fmt.Errorf("no template has the slot %q", name)
		}
		if _, err := t.New(name).Parse(fragment); err != nil {
			return nil, err
		}
	}
	return t.Option("missingkey=error"), nil
}
