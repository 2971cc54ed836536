package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// function is what the record keeps of a [storage.Function].
type function struct {
	Suffix    string             `json:"suffix"`
	Arguments []storage.Argument `json:"arguments,omitempty"`
	Trigger   bool               `json:"trigger,omitempty"`
	Checksum  string             `json:"checksum"` // of create

	create script // only in a record that is being planned
}

func (f function) key() string { return f.Suffix }

// functionsOf describes a queue's functions. As with a table's columns, the arguments
// that are named in kept stay in that order, so that a call by position keeps its meaning.
func functionsOf(namespace string, q *model.Queue, kept []string) (functions []function, err error) {
	declared := option.Functions(namespace, q)
	if arguments := emit.EnqueueArguments(q); len(arguments) > 0 && len(arguments) <= storage.MostArguments {
		place := func(a storage.Argument) uint { return uint(slices.Index(kept, a.Name)) } // a new one comes last
		slices.SortStableFunc(arguments, func(a, b storage.Argument) int { return cmp.Compare(place(a), place(b)) })
		f, err := emit.EnqueueFunction(namespace, q, arguments)
		if err != nil {
			return nil, err
		}
		declared = append(declared, f)
	}
	for _, f := range declared {
		var create script
		create.createFunction(namespace, q.Name, f)
		sum := sha256.Sum256([]byte(create.String()))
		functions = append(functions, function{f.Suffix, f.Arguments, f.Trigger != "", hex.EncodeToString(sum[:16]), create})
	}
	return functions, nil
}

func (s *script) createFunction(namespace, queue string, f storage.Function) {
	name, tag := sqltext.Name(namespace, queue+f.Suffix), dollarQuote("function", f.Body)
	arguments := join(f.Arguments, ",", func(a storage.Argument) string {
		return "\n    " + sqltext.Name(a.Name) + " " + a.Type + " DEFAULT " + a.Default
	})
	s.addf("CREATE OR REPLACE FUNCTION %s(%s)\nRETURNS %s LANGUAGE plpgsql AS %s\n%s\n%[4]s", name, arguments, f.Returns, tag, f.Body)
	if f.Trigger != "" {
		s.addf("CREATE OR REPLACE TRIGGER %s %s EXECUTE FUNCTION %s()",
			sqltext.Name(queue+f.Suffix), fmt.Sprintf(f.Trigger, sqltext.Name(namespace, queue)), name)
	}
}

// dollarQuote returns a quote that is not in text.
func dollarQuote(word, text string) string {
	tag := "$" + word + "$"
	for n := 1; strings.Contains(text, tag); n++ {
		tag = fmt.Sprintf("$%s%d$", word, n)
	}
	return tag
}

// dropFunction names no arguments, as the application may have renamed a type of its own since.
func (c *change) dropFunction(q *queue, f function) {
	name := q.Name + f.Suffix
	if f.Trigger {
		c.functionsFirst.addf("DROP TRIGGER IF EXISTS %s ON %s", sqltext.Name(name), c.name(q.Name))
	}
	c.functionsFirst.addf("DROP FUNCTION IF EXISTS %s", c.name(name))
}

// compareFunctions reports whether any of the queue's functions changes. One whose
// arguments stay is replaced in place, which keeps its privileges and disturbs no caller.
func (e *edit) compareFunctions() bool {
	old := cmp.Or(e.old, new(queue))
	var kept []string
	if f := find(old.Functions, storage.EnqueueFunction); f != nil {
		for _, a := range f.Arguments {
			kept = append(kept, a.Name)
		}
	}
	var err error
	if e.now.Functions, err = functionsOf(e.change.now.Namespace, e.now.declared, renamed(kept, e.columns)); err != nil {
		e.refusals.Addf(e.now.pos, "%v", err)
	}
	if len(emit.EnqueueArguments(e.now.declared)) > storage.MostArguments && (e.bumped || kept != nil) {
		e.note(e.now.Name, fmt.Sprintf("it has too many columns for a function, which takes at most %d arguments; enqueue to it from Go or with qgen enqueue", storage.MostArguments))
	}
	statements := len(e.functionsFirst) + len(e.functionsLast)
	standing := map[string]string{} // checksums
	for _, was := range old.Functions {
		if is := find(e.now.Functions, was.Suffix); is != nil && old.Name == e.now.Name && e.replaces(*is, was) {
			standing[was.Suffix] = was.Checksum
		} else {
			e.dropFunction(old, was)
			e.locked = e.locked || was.Trigger
		}
	}
	for _, is := range e.now.Functions {
		if standing[is.Suffix] != is.Checksum {
			e.functionsLast = append(e.functionsLast, is.create...)
			e.locked = e.locked || is.Trigger && e.old != nil
		}
		if is.Suffix == storage.CountFunction && find(old.Functions, is.Suffix) == nil {
			e.countMembers()
		}
	}
	return len(e.functionsFirst)+len(e.functionsLast) > statements
}

// replaces reports whether a function can take another's place. Sessions keep its plans, which can depend on a type that is going.
func (c *change) replaces(is, was function) bool {
	same := func(a, b storage.Argument) bool { return a.Name == b.Name && a.Type == b.Type }
	return slices.EqualFunc(is.Arguments, was.Arguments, same) && !c.mentionsRetired(is.create.String())
}

// countMembers gives the groups that are open the members that they still have. In a
// queue that has none, it shows now, and not in an enqueue, that the trigger's owner may count.
func (e *edit) countMembers() {
	if e.old.has("groups") {
		e.hazard(&e.functionsLast, e.now.Name, "scan", "the migration counts the members of open groups under its lock; those that are already deleted never count as done")
	}
	e.functionsLast.addf("PERFORM qgen.count_members(%s, %s, m.q_group, count(*), 0)\nFROM %s AS m WHERE m.q_group IN (SELECT g.id FROM qgen.groups AS g) GROUP BY m.q_group",
		sqltext.String(e.change.now.Namespace), sqltext.String(e.now.Name), e.name(e.now.Name))
}
