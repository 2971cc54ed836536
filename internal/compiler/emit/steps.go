package emit

import (
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
)

// StoredSteps is the SQL for the steps and signals of the run m.
func (q *queueView) StoredSteps() string {
	return step.TablesOf(q.Namespace, q.Name).Spell(step.StoredSQL)
}

// addResult has a composite type declared once. Runs keep those that are stored.
func (s *schemaView) addResult(result *model.Result, stored bool, imports *imports) {
	if result == nil {
		return
	}
	for i := range s.Results {
		if known := &s.Results[i]; known.Result == result {
			known.Stored = known.Stored || stored
			return
		}
	}
	s.Results = append(s.Results, resultView{result, newResultViews(result, imports), stored})
}
