package admin

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// Worker is a worker as it last reported.
type Worker struct {
	ID            string            `json:"id"`
	Namespace     string            `json:"namespace"`
	Host          string            `json:"host"`
	PID           int               `json:"pid"`
	StartedAt     time.Time         `json:"started_at"`
	SeenAt        time.Time         `json:"seen_at"`
	Notifications figures.Hearing   `json:"notifications"`
	Queues        []figures.Serving `json:"queues"`
}

// Workers lists the workers that are alive, in every namespace.
func Workers(ctx context.Context, db gen.DBTX) ([]Worker, error) {
	return decode[Worker](gen.New(db).Workers(ctx))
}

// LostWorkers lists those that stopped reporting in the last hour without saying that they had stopped, the latest first.
func LostWorkers(ctx context.Context, db gen.DBTX) ([]Worker, error) {
	return decode[Worker](gen.New(db).LostWorkers(ctx))
}
