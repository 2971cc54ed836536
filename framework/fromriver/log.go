package fromriver

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"reflect"

	"github.com/riverqueue/river/riverlog"
	"github.com/riverqueue/river/rivertype"
)

func loggerFor(row *rivertype.JobRow) *slog.Logger {
	return slog.Default().With("kind", row.Kind, "id", row.ID, "attempt", row.Attempt)
}

// defaultLog stands in for the riverlog middleware of River's client, without which riverlog.Logger panics.
func defaultLog(row *rivertype.JobRow) *riverlog.Middleware {
	return riverlog.NewMiddleware(func(io.Writer) slog.Handler { return loggerFor(row).Handler() }, nil)
}

// keepLog runs riverlog's middleware, and logs what River would have stored with the job.
// It takes copies, since other attempts and other middleware have the originals.
func keepLog(ctx context.Context, middleware riverlog.Middleware, row rivertype.JobRow, inner func(context.Context) error) error {
	initService(&middleware)
	row.Metadata = []byte("{}") // or it would repeat the logs of a moved job
	updates := map[string]any{}
	defer func() {
		var attempts []struct{ Log string }
		if stored, _ := updates["river:log"].(json.RawMessage); json.Unmarshal(stored, &attempts) == nil && len(attempts) > 0 && attempts[0].Log != "" {
			loggerFor(&row).InfoContext(ctx, "fromriver: the job's log", "log", attempts[0].Log)
		}
	}()
	return middleware.Work(updatesContext{ctx, updates}, &row, func(ctx context.Context) error {
		return inner(updatesContext{ctx, nil}) // or RecordOutput and MetadataSet would seem to work
	})
}

// updatesContext holds the map in which River gathers changes to a job's metadata. River does not export the key.
type updatesContext struct {
	context.Context
	updates map[string]any // nil for none
}

func (c updatesContext) Value(key any) any {
	switch name := reflect.ValueOf(key); {
	case name.Kind() != reflect.String || name.String() != "river_metadata_updates":
		return c.Context.Value(key)
	case c.updates == nil:
		return nil
	}
	return c.updates
}
