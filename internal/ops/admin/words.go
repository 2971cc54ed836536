package admin

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/text/prose"
)

// The commands and the dashboard say the same of keys and limits. Their words can hold users' data.

// Words spells a key, given its columns.
func (k Key) Words(columns []Column) string {
	words := make([]string, len(columns))
	for i, c := range columns {
		if words[i] = c.Name + "=" + Secret; i < len(k.Values) && k.Values[i] != nil {
			words[i] = c.Name + "=" + *k.Values[i]
		}
	}
	return strings.Join(words, ", ")
}

// phrases are the parts of a list that apply.
type phrases []string

func (p *phrases) add(applies bool, text string) {
	if applies {
		*p = append(*p, text)
	}
}

// Summary lists what has been set for a queue's key.
func (s KeySettings) Summary() string {
	var p phrases
	p.add(s.PausedAt != nil, "paused")
	p.add(s.Weight > 0, fmt.Sprint("weight ", s.Weight))
	p.add(s.Concurrency > 0, fmt.Sprint(s.Concurrency, " at once"))
	p.add(s.Rate.Count > 0, prose.Rate(s.Rate.PerSecond(), 0))
	return strings.Join(p, ", ")
}

// Words spells them.
func (t Terms) Words() string {
	var p phrases
	p.add(t.Rate.Count > 0, prose.Rate(t.Rate.PerSecond(), t.Rate.Period()))
	p.add(t.Concurrency > 0, prose.Number(int64(t.Concurrency))+" at once")
	return strings.Join(p, " and ")
}

// Allows spells the terms in force, and the declared ones if those differ.
func (l *SharedLimit) Allows() string {
	words := l.Terms().Words()
	if len(l.Columns) > 0 {
		names := make([]string, len(l.Columns))
		for i, c := range l.Columns {
			names[i] = c.Name
		}
		words += " for each " + strings.Join(names, " and ")
	}
	if l.Stored != (Terms{}) {
		words += ", in place of the declared " + l.Declared.Words()
	}
	return words
}

// Now says what is being done with a limit.
func (u Usage) Now() string {
	var p phrases
	p.add(u.Throttled > 0, "throttled for "+prose.Duration(u.Throttled))
	p.add(u.Running > 0, prose.Number(int64(u.Running))+" running")
	p.add(len(u.Waiting) > 0, "holds back "+strings.Join(u.Waiting, ", "))
	p.add(len(p) == 0 && u.Next > 0, "in use")
	p.add(len(p) == 0, "idle")
	return strings.Join(p, "; ")
}
