package ui

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// shownLimitKeys is how many of a limit's keys with terms of their own are listed.
const shownLimitKeys = 50

type limitView struct {
	admin.LimitUsage
	ID, Form string
	Users    []link
	Own      []limitKeyRow
}

type limitKeyRow struct {
	Name, Allows string
	Fields       url.Values
}

func (s *server) limits(r *http.Request) (page, error) {
	limits, err := admin.Limits(r.Context(), s.db)
	if err != nil {
		return page{}, err
	}
	used, err := admin.Usages(r.Context(), limits)
	if err != nil {
		return page{}, err
	}
	views := make([]limitView, len(used))
	for i, l := range used {
		view := limitView{LimitUsage: l, ID: l.Namespace + "." + l.Name, Form: s.root() + "limits/" + url.PathEscape(l.Namespace) + "/" + url.PathEscape(l.Name)}
		for _, name := range l.Queues {
			view.Users = append(view.Users, s.queueLink(queueKey{l.Namespace, name}))
		}
		keys, err := l.SetKeys(r.Context(), shownLimitKeys)
		if err != nil {
			return page{}, err
		}
		for _, k := range keys {
			view.Own = append(view.Own, limitKeyRow{k.Words(l.Columns), k.Terms().Over(l.Terms()).Words(), url.Values{"hash": {strconv.FormatInt(k.Hash, 10)}}})
		}
		views[i] = view
	}
	return page{template: "limits", Title: "Limits", Live: true, Body: views}, nil
}

func (s *server) changeLimit(r *http.Request) (outcome, error) {
	l, err := admin.OpenLimit(r.Context(), s.db, r.PathValue("namespace"), r.PathValue("name"))
	if err != nil {
		return outcome{}, err
	}
	change, err := formTerms(r)
	if err != nil {
		return outcome{}, err
	} else if change == (admin.LimitChange{}) {
		return outcome{}, refuse("there is nothing to set; fill in a rate or a concurrency")
	}
	var key *admin.Key
	what := "the limit " + l.Name
	if r.PostForm.Has("value") || r.PostForm.Has("hash") {
		if key, err = formKey(r, l.Columns, l.Key); err != nil {
			return outcome{}, err
		}
		what = "a key of " + what
	}
	return outcome{notice: notice{Text: "You changed " + what + "."}, next: s.root() + "limits"}, l.Change(r.Context(), key, change)
}
