package option

import (
	"slices"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var kind = &Option{
	name: "kind",
	read: func(_ *model.Queue, value string) error {
		_, err := latter(value, "queue", "limit")
		return err
	},
}

// DeclaresLimit reports whether a table's options make it a limit, and not a queue.
func DeclaresLimit(settings []Setting) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool {
		is, err := latter(s.Value, "queue", "limit")
		return s.Name == kind.name && err == nil && is
	})
}

// ApplyLimit sets the options of a limit, which are read as a queue's are. Its diagnostics do not name the limit.
func ApplyLimit(l *model.Limit, settings []Setting) (errs diag.List) {
	allowed := []string{kind.name, queueRate.name, globalConcurrency.name}
	settings = slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool {
		switch {
		case slices.Contains(allowed, s.Name):
			return false
		case s.Name == "key" || s.Name == "key_rate" || s.Name == "key_concurrency":
			errs.Addf(s.Pos, "option %s: a limit's columns are its key, and its rate and global_concurrency apply to each value of that; use those", s.Name)
		case Known(s.Name):
			errs.Addf(s.Pos, "option %s is for queues, and a limit has only rate and global_concurrency; remove it", s.Name)
		default:
			errs.Addf(s.Pos, "unknown option %q%s", s.Name, diag.Expected(s.Name, allowed))
		}
		return true
	})
	var read model.Queue
	errs = append(errs, Apply(&read, settings)...)
	if l.Rate, l.GlobalConcurrency = read.Options.Rate, read.Options.GlobalConcurrency; len(errs) == 0 && l.Rate.Count+l.GlobalConcurrency == 0 {
		errs.Addf(l.Pos, "the limit limits nothing; set rate or global_concurrency, or both")
	}
	return errs
}
