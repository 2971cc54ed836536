package generate

import (
	"fmt"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// cautions are about declarations that are valid, and probably do less than their author thinks.
func cautions(s *model.Schema) (notes []string) {
	for _, q := range s.Queues {
		if q.Options.UniqueRetained && q.Options.Retain == 0 {
			notes = append(notes, fmt.Sprintf("%s: %s has unique_while = 'retained' but retains no successes, so a message that succeeds frees its key at once; "+
				"to hold the key, add a period such as retain = '400d'", q.Pos, sqltext.Name(s.Namespace, q.Name)))
		}
	}
	return notes
}
