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
	Like  string // the pattern of a group of errors
	ID    string
	Picks []string // the ids of the rows that were selected
	Span  string   // of the charts, which links keep
}

func searchOf(form url.Values) search {
	return search{admin.State(form.Get("state")), form["where"], form.Get("error"), form.Get("like"), form.Get("id"), form["pick"], form.Get("span")}
}

// fromField has the search of the list that a question came from, where that is not the question's own.
const fromField = "from"

// listBehind is the list to go back to from a question.
func listBehind(form url.Values) search {
	if form.Has(fromField) {
		form, _ = url.ParseQuery(form.Get(fromField)) // as much as can be read
	}
	list := searchOf(form)
	list.Picks = nil
	return list
}

// Values is the search as a query, or as a form's hidden fields.
func (s search) Values() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{"state": string(s.State), "error": s.Error, "like": s.Like, "id": s.ID, "span": s.Span} {
		if value != "" {
			values.Set(name, value)
		}
	}
	for name, list := range map[string][]string{"where": s.Where, "pick": s.Picks} {
		if len(list) > 0 {
			values[name] = list
		}
	}
	return values
}

func (s search) at(address string) string { return withQuery(address, s.Values()) }

// message is the address of a message that is reached from this list, and was last known to be in a state.
func (s search) message(queue string, id int64, was admin.State) string {
	query := s.Values()
	query.Set("was", string(was))
	return withQuery(queue+"/m/"+strconv.FormatInt(id, 10), query)
}

// narrowed reports whether the search asks for more than a state.
func (s search) narrowed() bool {
	return len(s.Where) > 0 || s.Error != "" || s.Like != "" || s.ID != "" || len(s.Picks) > 0
}

// with adds what was typed in the filter form, whose columns are "column:NAME", "error" and "id".
// The last two have one comparison each, which the script chooses and a browser then does not send.
func (s search) with(q *admin.Queue, field string, op admin.Op, value string) (search, error) {
	column, isColumn := strings.CutPrefix(field, columnField)
	switch value = strings.TrimSpace(value); {
	case isColumn && op == "":
		return s, refuse("the filter has no comparison; go back and choose one")
	case field == "error" && op != "" && op != admin.Contains:
		return s, refuse(`the only comparison for the last error is "contains", not %q; go back and choose that`, op)
	case field == "id" && op != "" && op != admin.Equal:
		return s, refuse(`the only comparison for the message id is "=", not %q; go back and choose that`, op)
	case value == "" && (op == admin.Contains || field == "error"):
		return s, refuse(`"contains" needs some text to look for; go back and type it`)
	case isColumn:
		if op == admin.IsNull || op == admin.NotNull {
			value = ""
		}
		s.Where = slices.DeleteFunc(slices.Clone(s.Where), func(text string) bool {
			old, err := q.ParseCondition(text)
			return err == nil && old.Column == column && !bounds(old.Op, op)
		})
		s.Where = append(s.Where, strings.TrimSpace(column+" "+string(op)+" "+value))
	case field == "error":
		s.Error = value
	case field == "id":
		s.ID, s.State = value, ""
	}
	return s, nil
}

// bounds reports whether two comparisons make a range. Otherwise a column's second replaces its first.
func bounds(a, b admin.Op) bool {
	lower := func(op admin.Op) bool { return op == admin.Greater || op == admin.AtLeast }
	upper := func(op admin.Op) bool { return op == admin.Less || op == admin.AtMost }
	return lower(a) && upper(b) || upper(a) && lower(b)
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, refuse("%q is not a message's id, which is a whole number", text)
	}
	return id, nil
}

func (s search) filter(q *admin.Queue) (admin.Filter, error) {
	f := admin.Filter{Error: s.Error, Like: s.Like}
	if s.State != "" {
		f.States = []admin.State{s.State}
	}
	ids := s.Picks
	if s.ID != "" && len(ids) == 0 {
		ids = []string{s.ID}
	}
	for _, text := range ids {
		id, err := parseID(text)
		if err != nil {
			return f, err
		}
		f.IDs = append(f.IDs, id)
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
	if rest := s; s.Like != "" {
		rest.Like = ""
		chips = append(chips, link{Text: "last error like " + s.Like, URL: rest.at(address)})
	}
	if rest := s; len(s.Picks) > 0 {
		rest.Picks = nil
		chips = append(chips, link{Text: strconv.Itoa(len(s.Picks)) + " selected", URL: rest.at(address)})
	}
	if rest := s; s.ID != "" {
		rest.ID = ""
		chips = append(chips, link{Text: "message " + s.ID, URL: rest.at(address)})
	}
	return chips
}
