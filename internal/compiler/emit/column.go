package emit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/emit/gotype"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// columnView is a column as the templates see it.
type columnView struct {
	*model.Column
	Index  int    // among the columns of the message or of the result
	stored string // its name in the table
	value  goValue
	// slug is what statements call the column's value: its name if that is
	// plain, so that the field that sqlc makes of it is known and is valid.
	slug string
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

func newColumnViews(columns []*model.Column, routes map[*model.Column]gotype.Route, imports *imports) []*columnView {
	views := make([]*columnView, len(columns))
	fields := map[string]bool{}
	for i, c := range columns {
		view := &columnView{Column: c, Index: i, stored: c.Name, value: columnValue(c, routes[c], imports), slug: c.Name}
		if !plainName.MatchString(c.Name) || fields[view.Field()] {
			view.slug = fmt.Sprintf("q_column_%d", i+1)
		}
		views[i], fields[view.Field()] = view, true
	}
	return views
}

// newResultViews describes the fields of a result. Their columns are NULL until
// there is one, so sqlc cannot read them as their Go types.
func newResultViews(result *model.Result, imports *imports) []*columnView {
	if result == nil {
		return nil
	}
	views := newColumnViews(result.Fields, nil, imports)
	for _, view := range views {
		view.stored, view.slug, view.value.direct = model.ResultColumn(view.Column), fmt.Sprintf("q_field_%d", view.Index+1), false
	}
	return views
}

// SQLName is the column's name in a statement.
func (c *columnView) SQLName() string { return sqltext.Name(c.stored) }

// Alias names the column's value in a statement.
func (c *columnView) Alias() string { return sqltext.Name(c.slug) }

// Param names the column's parameter.
func (c *columnView) Param() string { return sqltext.String(c.slug) }

// Field is the name that sqlc gives to the parameter and to the alias.
func (c *columnView) Field() string {
	var field strings.Builder
	for word := range strings.SplitSeq(c.slug, "_") {
		if word == "id" {
			word = "ID"
		}
		field.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return field.String()
}

// inputType is what a column's value is cast to. It leaves out lengths and
// domains: the assignment checks those, where a cast would cut text short.
// It keeps a time's precision, so that twins are compared as they are stored.
func inputType(c *model.Column) model.Type {
	t := c.Type.Resolve()
	if !sqltext.RoundsTime(string(t.Kind)) {
		t.Modifiers = nil
	}
	if t.Kind == model.Varchar || t.Kind == model.Char {
		t.Kind = model.Text
	}
	return t
}

// Insert is the value to store, given its text.
func (c *columnView) Insert(text string) string {
	t := inputType(c.Column)
	value := text + "::" + t.SQL()
	if fallback := c.Fallback(); fallback != "" {
		return fmt.Sprintf("coalesce(%s, (%s)::%s)", value, fallback, t.SQL())
	}
	return value
}

// Select reads the column from the table m.
func (c *columnView) Select() string {
	switch {
	case !c.value.direct:
		return "m." + c.SQLName() + "::varchar AS " + c.Alias()
	case c.slug != c.Name:
		return "m." + c.SQLName() + " AS " + c.Alias()
	}
	return "m." + c.SQLName()
}

// MessageType is the column's Go type for a handler.
func (c *columnView) MessageType() string { return c.goType(c.Nullable()) }

// ParamType is the column's Go type for a producer.
func (c *columnView) ParamType() string { return c.goType(c.optional()) }

// WhereType is the column's Go type in a filter.
func (c *columnView) WhereType() string { return c.goType(true) }

func (c *columnView) optional() bool { return c.Nullable() || c.Fallback() != "" }

func (c *columnView) goType(optional bool) string {
	if optional && !c.value.slice {
		return "*" + c.value.name
	}
	return c.value.name
}

// Var is the variable that holds the column's glue.Column.
func (c *columnView) Var() string { return "col" + c.GoName }

// Codec is the expression for the column's glue.Codec.
func (c *columnView) Codec() string { return c.value.codec }

// Put is the statement that adds the column of the parameters p to row.
func (c *columnView) Put() string {
	if c.optional() {
		return c.Var() + "." + c.PutOptional()
	}
	return fmt.Sprintf("%s.Put(row, p.%s)", c.Var(), c.GoName)
}

// PutOptional is the method call for Put, where the field can be nil.
func (c *columnView) PutOptional() string {
	if c.value.slice {
		return fmt.Sprintf("PutIf(row, p.%s != nil, p.%[1]s)", c.GoName)
	}
	return fmt.Sprintf("PutPointer(row, p.%s)", c.GoName)
}

// Get is the expression that reads the column from sqlc's row r for the leased message l.
func (c *columnView) Get() string {
	if c.value.direct {
		return "r." + c.Field()
	}
	return c.Decode("r." + c.Field())
}

// Decode is the expression that reads the column from its text, for the message l.
func (c *columnView) Decode(text string) string {
	if c.Nullable() && !c.value.slice {
		return fmt.Sprintf("%s.GetPointer(&l.Unfit, %s)", c.Var(), text)
	}
	return fmt.Sprintf("%s.Get(&l.Unfit, %s)", c.Var(), text)
}
