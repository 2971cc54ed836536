package report

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/store/notice"
)

const (
	echoEvery = time.Minute
	echoWait  = time.Second
)

// Echo finds out whether notifications arrive, by sending the worker one. Behind a pooler LISTEN succeeds, and they do not.
type Echo struct {
	running context.Context
	channel string
	worker  int64

	listening, echoes chan struct{}
	kind              trip.Kind
	hearing           figures.Hearing
	at                time.Time
}

// NewEcho returns that of a worker which runs until a context ends. The channel is empty if it only polls.
func NewEcho(running context.Context, channel string) *Echo {
	e := &Echo{
		running: running, channel: channel, worker: rand.Int64(), hearing: figures.Untested,
		listening: make(chan struct{}, 1), echoes: make(chan struct{}, 1), at: time.Now().Add(figures.Step / 2),
	}
	if channel == "" {
		e.hearing = figures.Off
	}
	return e
}

func (e *Echo) subject() string { return strconv.FormatInt(e.worker, 10) }

// Listening says that the listener has connected. Any goroutine can call it.
func (e *Echo) Listening() { signal(e.listening) }

// Heard takes the subject of an echo, which may be another worker's. Any goroutine can call it.
func (e *Echo) Heard(subject string) {
	if subject == e.subject() {
		signal(e.echoes)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (e *Echo) test(ctx context.Context, host loop.Host, log *slog.Logger) {
	if e.hearing == figures.Off || e.running.Err() != nil || time.Now().Before(e.at) {
		return
	}
	select {
	case <-e.echoes: // a late one
	default:
	}
	notify := trip.With((*gen.Queries).Notify, gen.NotifyParams{Channel: e.channel, Name: notice.Payload(notice.Echo, e.subject())})
	if _, err := host.Run(ctx, &e.kind, notify); err != nil {
		return
	}
	select {
	case <-e.echoes:
		e.hearing, e.at = figures.Heard, time.Now().Add(echoEvery)
	case <-time.After(echoWait):
		if e.hearing != figures.Lost {
			log.Warn("qgen: notifications do not arrive, so idle queues wait for the next poll; behind a pooler in transaction mode, set Config.PollOnly")
		}
		e.hearing = figures.Lost
	case <-e.running.Done():
	}
}
