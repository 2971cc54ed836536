package doctor

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	deafCause = "LISTEN does not work through a pooler in transaction mode, or on a standby. " +
		"Without it, new messages and pauses wait for a poll, and cancellations for a lease's renewal."
	deafFix = "Connect workers straight to the primary, or through a pooler in session mode. To do without notifications, set PollOnly."
)

func (e *exam) notifications(ctx context.Context) error {
	var deaf []string
	for _, w := range e.fleet.Live {
		if w.Notifications == figures.Lost {
			deaf = append(deaf, describe(w))
		}
	}
	if len(deaf) > 0 {
		e.add(Finding{Check: Notifications, Harms: true, Details: deaf, Cause: deafCause, Fix: deafFix,
			Summary: "notifications do not reach " + prose.Many(int64(len(deaf)), "worker")})
	}
	var usage float64
	if err := e.pool.QueryRow(ctx, "SELECT pg_notification_queue_usage()").Scan(&usage); err != nil {
		return err
	}
	if usage > 0.1 {
		e.add(Finding{Check: Notifications, Harms: true, Summary: fmt.Sprintf("the server's queue of notifications is %.0f%% full", 100*usage),
			Cause: "A session that listens has stopped reading, or stays in a transaction. Once the queue is full, every NOTIFY fails.",
			Fix:   "End that session. From half full, the server's log names it."})
	}
	// Workers may connect another way, so the trial alone shows no harm.
	if err := e.trial(ctx); err != nil {
		e.add(Finding{Check: Notifications, Summary: "a trial notification did not arrive through this URL", Details: []string{err.Error()}, Cause: deafCause, Fix: deafFix})
	}
	return nil
}

// trial listens on one connection and notifies from another, on a channel that wakes no worker.
func (e *exam) trial(ctx context.Context) error {
	channel := "qgen_doctor_" + strings.ToLower(rand.Text())
	pooled, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	listener := pooled.Hijack()
	defer listener.Close(ctx)
	if _, err := listener.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	if err := gen.New(e.pool).Notify(ctx, gen.NotifyParams{Channel: channel}); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, e.Patience)
	defer cancel()
	for {
		n, err := listener.WaitForNotification(waiting)
		switch {
		case n != nil && n.Channel == channel:
			return nil
		case waiting.Err() != nil:
			return fmt.Errorf("nothing came in %s", e.Patience)
		case err != nil:
			return err
		}
	}
}
