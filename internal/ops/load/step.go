package load

import (
	"context"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// StepValues reads the value of a signal or a step from a JSON object, as a message's would be. Empty text is an empty object.
func StepValues(ctx context.Context, q *admin.Queue, s admin.Step, source, text string) (admin.Values, error) {
	switch trimmed := strings.Join(strings.Fields(text), ""); {
	case trimmed == "" || trimmed == "{}":
		return admin.Values{}, nil
	case len(s.Fields) == 0:
		return nil, &admin.RefusalError{Reason: s.Name + " has no type, so it takes no value"}
	}
	return ReadValues(ctx, q.Holding(s), Input{Name: source, Data: strings.NewReader(text)})
}
