package lease

import (
	"context"
	"log/slog"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// Stalls ends the trips of frozen workers. A worker has one.
type Stalls chan struct{}

// NewStalls returns one that does nothing until it is run.
func NewStalls() Stalls { return make(Stalls, 1) }

// Suspect says that a queue has met what could be a frozen worker's locks.
func (s Stalls) Suspect() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Run looks for such a worker after each call of Suspect, at most once a second, until ctx ends.
func (s Stalls) Run(ctx context.Context, servers func() []loop.Host, log *slog.Logger) {
	var kind trip.Kind
	for failed := false; ; {
		select {
		case <-s:
		case <-ctx.Done():
			return
		}
		for _, host := range servers() {
			var ended []int32
			_, err := host.Run(ctx, &kind, func(ctx context.Context, db statement.DB) (err error) {
				ended, err = gen.New(db).EndStalledTrips(ctx)
				return err
			})
			if err == nil && len(ended) > 0 {
				log.Warn("qgen: ended the sessions of a worker that stalled while it held locks", "pids", ended)
			} else if err != nil && !failed && !trip.Outage(err) {
				failed = true
				log.Warn("qgen: cannot end the sessions of workers that stall; `qgen doctor` names them", "error", err)
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
