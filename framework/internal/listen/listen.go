// Package listen keeps one connection listening for wake-up hints.
package listen

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// probeEvery is the silence after which the connection has to prove that it is
// alive, and the time that it gets for that.
const probeEvery = 3 * time.Second

// Listener listens on one channel. Notifications go to the OnNotification of
// its connection.
type Listener struct {
	Channel   string
	Conns     *trip.Conns
	Listening func() // called after each LISTEN: hints may have been missed before it
	Log       *slog.Logger
}

// Run listens until ctx ends, reconnecting as often as it takes.
func (l Listener) Run(ctx context.Context) {
	for failures := 0; ; {
		err := l.listen(ctx, func() {
			if failures > 0 {
				l.Log.Info("qgen: listening for notifications again")
			}
			failures = 0
			l.Listening()
		})
		if ctx.Err() != nil {
			return
		}
		if failures++; failures == 1 {
			l.Log.Warn("qgen: not listening for notifications; polling until it reconnects", "error", err)
		}
		select {
		case <-time.After(backoff.Outage.After(failures)):
		case <-ctx.Done():
			return
		}
	}
}

func (l Listener) listen(ctx context.Context, listening func()) error {
	conn, err := l.Conns.Detach(ctx)
	if err != nil {
		return err
	}
	defer l.Conns.Discard(conn)

	// LISTEN is also the probe: it is harmless to repeat, and fails on a standby.
	// The session is idle by design, and is nobody else's.
	listen := func(ctx context.Context) error {
		return conn.PgConn().Exec(ctx, "LISTEN "+pgx.Identifier{l.Channel}.Sanitize()+"; SET idle_session_timeout = 0").Close()
	}
	if err := within(ctx, listen); err != nil {
		return err
	}
	listening()
	for {
		err := within(ctx, conn.PgConn().WaitForNotification)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = within(ctx, listen)
		}
		if err != nil {
			return err
		}
	}
}

func within(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	return do(ctx)
}
