package ui

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// search is a filter as addresses and forms carry it.
type search struct {
	State admin.State // or empty for all
	Where []string
	Error string
	ID    string
	Span  string // of the charts, which links keep
}

func searchOf(form url.Values) search {
	return search{admin.State(form.Get("state")), form["where"], form.Get("error"), form.Get("id"), form.Get("span")}
}

// Values is the search as a query, or as a form's hidden fields.
func (s search) Values() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{"state": string(s.State), "error": s.Error, "id": s.ID, "span": s.Span} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(s.Where) > 0 {
		values["where"] = s.Where
	}
	return values
}

func (s search) at(address string) string { return withQuery(address, s.Values()) }

// narrowed reports whether the search asks for more than a state.
func (s search) narrowed() bool { return len(s.Where) > 0 || s.Error != "" || s.ID != "" }

// with adds what was typed in the filter form, whose columns are "column:NAME", "error" and "id".
// The last two have one comparison each, which the script chooses and a browser then does not send.
func (s search) with(field string, op admin.Op, value string) (search, error) {
	column, isColumn := strings.CutPrefix(field, "column:")
	switch {
	case isColumn && op == "":
		return s, refuse("the filter has no comparison; go back and choose one")
	case field == "error" && op != "" && op != admin.Contains:
		return s, refuse(`the only comparison for the last error is "contains", not %q; go back and choose that`, op)
	case field == "id" && op != "" && op != admin.Equal:
		return s, refuse(`the only comparison for the message id is "=", not %q; go back and choose that`, op)
	case isColumn:
		if op == admin.IsNull || op == admin.NotNull {
			value = ""
		}
		if condition := strings.TrimSpace(column + " " + string(op) + " " + value); !slices.Contains(s.Where, condition) {
			s.Where = append(slices.Clone(s.Where), condition)
		}
	case field == "error":
		s.Error = value
	case field == "id":
		s.ID, s.State = strings.TrimSpace(value), ""
	}
	return s, nil
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, refuse("%q is not a message's id, which is a whole number", text)
	}
	return id, nil
}

func (s search) filter(q *admin.Queue) (admin.Filter, error) {
	f := admin.Filter{Error: s.Error}
	if s.State != "" {
		f.States = []admin.State{s.State}
	}
	if s.ID != "" {
		id, err := parseID(s.ID)
		if err != nil {
			return f, err
		}
		f.IDs = []int64{id}
	}
	for _, text := range s.Where {
		condition, err := q.ParseCondition(text)
		if err != nil {
			return f, err
		}
		f.Where = append(f.Where, condition)
	}
	return f, nil
}

// chips describes each part of the search but its state, with a link to the search without it.
func (s search) chips(address string) (chips []link) {
	for i, text := range s.Where {
		rest := s
		rest.Where = slices.Delete(slices.Clone(s.Where), i, i+1)
		chips = append(chips, link{Text: text, URL: rest.at(address)})
	}
	if rest := s; s.Error != "" {
		rest.Error = ""
		chips = append(chips, link{Text: "last error ~ " + s.Error, URL: rest.at(address)})
	}
	if rest := s; s.ID != "" {
		rest.ID = ""
		chips = append(chips, link{Text: "message " + s.ID, URL: rest.at(address)})
	}
	return chips
}
