package option

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Setting is an option as declared.
type Setting struct {
	Pos   diag.Pos
	Name  string
	Value string // without quotes; empty if none was given
}

var storageParameter = regexp.MustCompile(`^(fillfactor|oids|parallel_workers|user_catalog_table|(toast[._]|autovacuum_|vacuum_|log_autovacuum_).*)$`)

// Apply sets the queue's options, and the defaults of those not declared. The
// queue has its columns, and Unique. Its diagnostics do not name the queue.
func Apply(q *model.Queue, settings []Setting) diag.List {
	q.Options = model.DefaultOptions()
	var errs diag.List
	declared := map[string]Setting{}
	refuse := func(s Setting, err error) {
		if strings.HasSuffix(err.Error(), "?") { // a suggestion has quoted the value
			errs.Addf(s.Pos, "option %s: %v", s.Name, err)
			return
		}
		got := "nothing"
		if s.Value != "" {
			got = sqltext.String(plaintext.Cut(s.Value, 60))
		}
		errs.Addf(s.Pos, "option %s: %v; got %s", s.Name, err, got)
	}
	for _, s := range settings {
		o := find(s.Name)
		if first, twice := declared[s.Name]; twice {
			errs.Addf(s.Pos, "option %s is set twice; remove this or the one at %s", s.Name, first.Pos)
		} else if o == nil {
			errs.Addf(s.Pos, "%s", whyNot(s.Name))
		} else if err := o.read(q, s.Value); err != nil {
			refuse(s, err)
		}
		declared[s.Name] = s
	}
	if len(errs) > 0 {
		return errs // cross-checks on values that did not parse would mislead
	}
	for _, s := range settings {
		if check := find(s.Name).check; check != nil {
			if err := check(q); err != nil {
				refuse(s, err)
			}
		}
	}
	return append(errs, checkTogether(q, declared)...)
}

func whyNot(name string) string {
	if storageParameter.MatchString(name) {
		return fmt.Sprintf("%s is a storage parameter, and qgen sets those itself; remove it", name)
	}
	return fmt.Sprintf("unknown option %q%s", name, diag.Expected(name, Names()))
}

// need says that an option means nothing without one of some others.
type need struct {
	anyOf  []string
	advice string
}

// conflict is another option with which one cannot keep its promise.
type conflict struct{ other, reason string }

// checkTogether refuses options that lack another, or clash with one.
func checkTogether(q *model.Queue, declared map[string]Setting) (errs diag.List) {
	on := map[string]bool{}
	for _, o := range all {
		if _, on[o.name] = declared[o.name]; o.used != nil {
			on[o.name] = o.used(q)
		}
	}
	for _, o := range all {
		if !on[o.name] {
			continue
		}
		setting, _, _ := strings.Cut(o.name, " ")
		pos := declared[setting].Pos
		if o.needs.anyOf != nil && !slices.ContainsFunc(o.needs.anyOf, func(other string) bool { return on[other] }) {
			errs.Addf(pos, "option %s: %s", o.name, o.needs.advice)
		}
		for _, c := range o.conflicts {
			if on[c.other] {
				errs.Addf(pos, "option %s cannot be combined with %s: %s; remove one", o.name, c.other, c.reason)
			}
		}
	}
	return errs
}
