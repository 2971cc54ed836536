package admin

import (
	"context"
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Signal is one for a run. To send it takes no more than a producer's privileges.
type Signal struct {
	Namespace, Queue string
	Run              int64
	Name             string
	Value            string // JSON, or empty
	// Notify reports whether to wake workers.
	Notify func() bool
}

// Send stores the signal. It locks the run's row until the transaction ends, which puts signals in order,
// and keeps the run from being suspended or ended meanwhile. If it fails, the caller's transaction is as it was.
func (s Signal) Send(ctx context.Context, db txn.DB) error {
	var p params
	sql := step.TablesOf(s.Namespace, s.Queue).Sending(p.add(strconv.FormatInt(s.Run, 10), "bigint"), p.add(s.Name, "text"), p.add(s.Value, "text"))
	return db.Atomically(ctx, func(db gen.DBTX) error {
		woken, err := query[bool](ctx, db, sql.Wake, p[:2])
		if err != nil {
			return err
		}
		if len(woken) == 0 {
			return s.refusal(query[State](ctx, db, sql.State, p[:1]))
		}
		added, err := query[bool](ctx, db, sql.Add, p)
		switch {
		case err != nil:
			return err
		case len(added) == 0:
			return refuse("run %d has %d unread signals, which is the limit; send more once it has awaited some", s.Run, step.MostUnread)
		case s.Notify():
			return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(s.Namespace), Name: notice.Payload(notice.Work, s.Queue)})
		}
		return nil
	})
}

func (s Signal) refusal(states []State, err error) error {
	switch {
	case err != nil:
		return err
	case len(states) == 0:
		return notThere(s.Run)
	case states[0].finished():
		return &explainedError{fmt.Sprintf("run %d has ended, and is %s; it takes signals again only after a retry", s.Run, states[0]), []error{ErrEnded}}
	}
	return refuse("run %d was enqueued or retried just now; send the signal again", s.Run)
}
