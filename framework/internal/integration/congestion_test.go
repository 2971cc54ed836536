package integration

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// Each claim waits for a connection for longer than the start times that it is meant for are good.
func TestARateWithClaimsGoesOnWhileConnectionsAreScarce(t *testing.T) {
	r := newRig(t)
	r.fill("bulk_mail", 20)
	congested := pgtest.Connect(t, r.url, func(config *pgxpool.Config) {
		config.PrepareConn = func(context.Context, *pgx.Conn) (bool, error) {
			time.Sleep(300 * time.Millisecond)
			return true, nil
		}
	})
	r.run(buildFor(r, congested, framework.Config{}, gen.BulkMailHandlerFunc(func(context.Context, []*framework.Job[gen.BulkMail]) error { return nil })))
	r.untilDrained("bulk_mail")
}
