package ui

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// shownKeys is how many keys a queue's page lists for each reason.
const shownKeys = 8

type keysView struct {
	Columns []admin.Column
	Known   bool
	Trouble string
	Rows    []keyRow
}

type keyRow struct {
	admin.KeyStatus
	Name string
	// URL leads to its messages, unless its values are secret, and Fields name it in a form.
	URL    string
	Fields url.Values
}

func (s *server) askKeys(q *admin.Queue) func(context.Context) result[[]admin.KeyStatus] {
	if !q.Has("key") {
		return func(context.Context) result[[]admin.KeyStatus] { return result[[]admin.KeyStatus]{} }
	}
	return s.keys.ask(keyOf(q), func(ctx context.Context) ([]admin.KeyStatus, error) { return q.Keys(ctx, shownKeys) })
}

func showKeys(q *admin.Queue, found result[[]admin.KeyStatus], address string) keysView {
	view := keysView{Columns: q.KeyColumns(), Known: found.known}
	if found.err != nil {
		view.Trouble = found.err.Error()
	}
	for _, k := range found.value {
		row := keyRow{KeyStatus: k, Name: k.Words(view.Columns), Fields: url.Values{"hash": {strconv.FormatInt(k.Hash, 10)}}}
		own, findable := search{}, len(k.Values) > 0
		for i := range min(len(k.Values), len(view.Columns)) {
			if k.Values[i] == nil {
				row.Fields.Add("value", "")
				findable = false
				continue
			}
			row.Fields.Add("value", *k.Values[i])
			narrower, err := own.with(q, view.Columns[i].Name, admin.Equal, *k.Values[i])
			own, findable = narrower, findable && err == nil
		}
		if findable {
			row.URL = own.at(address) + "#messages"
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}

// formKey finds the key that a form names by its values or, as a row of the list does, by its hash. A browser can alter a value's line breaks, and never has a secret one.
func formKey(r *http.Request, columns []admin.Column, find func(context.Context, []string) (*admin.Key, error)) (*admin.Key, error) {
	values := r.PostForm["value"]
	if !r.PostForm.Has("hash") {
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		return find(r.Context(), values)
	}
	hash, err := strconv.ParseInt(r.PostForm.Get("hash"), 10, 64)
	if err != nil {
		return nil, refuse("the form names no key; go back and send it again")
	}
	key := &admin.Key{Hash: hash, Values: make([]*string, len(columns))}
	for i := range min(len(values), len(columns)) {
		if !columns[i].Hidden {
			key.Values[i] = &values[i]
		}
	}
	return key, nil
}

// formNumber reads a field that may be left empty.
func formNumber(r *http.Request, name string) (admin.Setting[int], error) {
	text := strings.TrimSpace(r.PostForm.Get(name))
	if text == "" {
		return admin.Setting[int]{}, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return admin.Setting[int]{}, refuse("the %s must be a whole number, and %q is not one", name, text)
	}
	return admin.To(n), nil
}

// formTerms reads a rate and a concurrency, each of which may be left empty, or the button that resets both.
func formTerms(r *http.Request) (c admin.LimitChange, err error) {
	if r.PostForm.Get("do") == "reset" {
		return admin.LimitChange{Rate: admin.Unset[admin.Pace](), Concurrency: admin.Unset[int]()}, nil
	}
	if strings.TrimSpace(r.PostForm.Get("count")) != "" {
		n, period, err := formRate(r)
		if err != nil {
			return c, err
		}
		c.Rate = admin.To(admin.Pace{Count: n, Seconds: period.Seconds()})
	}
	c.Concurrency, err = formNumber(r, "concurrency")
	return c, err
}

func keyChange(r *http.Request, q *admin.Queue) (c admin.KeyChange, did string, err error) {
	do := r.PostForm.Get("do")
	if do == "pause" || do == "resume" {
		return admin.KeyChange{Paused: new(do == "pause")}, do + "d", nil
	}
	terms, err := formTerms(r)
	if err != nil {
		return c, "", err
	}
	if c.Rate, c.Concurrency = terms.Rate, terms.Concurrency; do == "reset" {
		if q.Has("fair") {
			c.Weight = new(1)
		}
		return c, "reset", nil
	}
	weight, err := formNumber(r, "weight")
	if weight.Set {
		c.Weight = &weight.Value
	}
	if err == nil && c == (admin.KeyChange{}) {
		err = refuse("there is nothing to set; fill in what the key is to have")
	}
	return c, "changed", err
}

func shortKey(key *admin.Key, columns []admin.Column) string {
	return plaintext.Cut(key.Words(columns), 100)
}

func (s *server) changeKey(r *http.Request, q *admin.Queue) (outcome, error) {
	change, did, err := keyChange(r, q)
	if err != nil {
		return outcome{}, err
	}
	key, err := formKey(r, q.KeyColumns(), q.Key)
	if err != nil {
		return outcome{}, err
	}
	done := outcome{notice: notice{Text: "You " + did + " the key " + shortKey(key, q.KeyColumns()) + "."}, next: "#keys"}
	return done, q.ChangeKey(r.Context(), key, change)
}
