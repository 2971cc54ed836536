// Package jobs is a program's jobs as they were written for River. It knows nothing of qgen.
package jobs

import (
	"context"
	"errors"
	"log"
	"strings"
	"time"

	"github.com/riverqueue/river"
)

// EmailArgs is one email.
type EmailArgs struct {
	To      string   `json:"to"`
	Subject string   `json:"subject,omitempty"`
	Cc      []string `json:"cc"`
}

// Kind implements river.JobArgs.
func (EmailArgs) Kind() string { return "email" }

// EmailWorker pretends to send emails.
type EmailWorker struct {
	river.WorkerDefaults[EmailArgs]
	Log *log.Logger
}

// Work implements river.Worker.
func (w *EmailWorker) Work(_ context.Context, job *river.Job[EmailArgs]) error {
	if !strings.Contains(job.Args.To, "@") {
		return river.JobCancel(errors.New("it is not an address"))
	}
	w.Log.Printf("sent %q to %s", job.Args.Subject, job.Args.To)
	return nil
}

// ChargeArgs is the payment for one order.
type ChargeArgs struct {
	OrderID int64 `json:"order_id" river:"unique"`
	Amount  Money `json:"amount"`
}

// Money is an amount in a currency's minor unit.
type Money struct {
	Cents    int64  `json:"cents"`
	Currency string `json:"currency"`
}

// Kind implements river.JobArgs.
func (ChargeArgs) Kind() string { return "billing.charge" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (ChargeArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 5, UniqueOpts: river.UniqueOpts{ByArgs: true}}
}

// ChargeWorker pretends to charge cards, at a bank that is always busy at first.
type ChargeWorker struct {
	river.WorkerDefaults[ChargeArgs]
	Log *log.Logger
}

// NextRetry implements river.Worker.
func (*ChargeWorker) NextRetry(*river.Job[ChargeArgs]) time.Time {
	return time.Now().Add(100 * time.Millisecond)
}

// Work implements river.Worker.
func (w *ChargeWorker) Work(_ context.Context, job *river.Job[ChargeArgs]) error {
	if job.Attempt == 1 {
		return errors.New("the bank is busy")
	}
	w.Log.Printf("charged %d %s for order %d, in attempt %d of %d", job.Args.Amount.Cents, job.Args.Amount.Currency, job.Args.OrderID, job.Attempt, job.MaxAttempts)
	return nil
}
