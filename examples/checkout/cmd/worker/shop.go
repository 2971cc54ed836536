package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/examples/checkout/gen"
	"github.com/qgen-go/qgen/framework"
)

const createReservations = "CREATE TABLE IF NOT EXISTS public.reservations (order_id bigint PRIMARY KEY)"

// mostCents is what the simulated provider accepts.
const mostCents = 100_000

// shop says what it would do to the world.
type shop struct {
	patience time.Duration // for a shipment
	say      func(format string, args ...any)
}

func (s shop) handlers() gen.Handlers { return gen.Handlers{Checkout: s, SendEmail: s} }

func (s shop) HandleCheckout(ctx context.Context, run *gen.CheckoutRun, job *framework.Job[gen.Checkout]) error {
	order := job.Message
	if err := run.Reserve(ctx, s.write("INSERT INTO public.reservations VALUES ($1)", order)); err != nil {
		return err
	}
	payment, err := run.Charge(ctx, func(context.Context) (gen.Payment, error) { return s.charge(order) })
	if _, declined := errors.AsType[*framework.StepError](err); declined {
		return s.giveUp(ctx, run, order, "was declined")
	} else if err != nil {
		return err
	}
	shipment, err := run.AwaitShipped(ctx, s.patience)
	if errors.Is(err, framework.ErrWaitOver) {
		if err := run.Refund(ctx, func(context.Context) error { return s.refund(payment) }); err != nil {
			return err
		}
		return s.giveUp(ctx, run, order, "was refunded")
	} else if err != nil {
		return err
	}
	return s.mail(ctx, run, order, "has shipped as "+shipment.Tracking)
}

func (s shop) giveUp(ctx context.Context, run *gen.CheckoutRun, order gen.Checkout, news string) error {
	if err := run.Release(ctx, s.write("DELETE FROM public.reservations WHERE order_id = $1", order)); err != nil {
		return err
	}
	return s.mail(ctx, run, order, news)
}

func (s shop) mail(ctx context.Context, run *gen.CheckoutRun, order gen.Checkout, news string) error {
	subject := fmt.Sprintf("order %d %s", order.OrderID, news)
	if err := run.SpawnSendEmail(ctx, gen.SendEmailParams{Recipient: "buyer", Subject: subject}, gen.SendEmailParams{Recipient: "seller", Subject: subject}); err != nil {
		return err
	}
	mails, err := run.JoinSendEmail(ctx)
	for _, m := range mails {
		if m.State != framework.Done {
			return framework.Fail(fmt.Errorf("mail %d is %s: %s", m.ID, m.State, m.LastError))
		}
	}
	return err
}

func (shop) write(sql string, order gen.Checkout) func(context.Context, pgx.Tx) error {
	return func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql, order.OrderID)
		return err
	}
}

func (s shop) charge(order gen.Checkout) (gen.Payment, error) {
	if order.Cents > mostCents {
		return gen.Payment{}, framework.Final(errors.New("the card is declined"))
	}
	s.say("charged %d cents for order %d", order.Cents, order.OrderID)
	return gen.Payment{ChargeID: fmt.Sprint("ch_", order.OrderID), Cents: order.Cents}, nil
}

func (s shop) refund(payment gen.Payment) error {
	s.say("refunded %s", payment.ChargeID)
	return nil
}

func (s shop) HandleSendEmail(_ context.Context, job *framework.Job[gen.SendEmail]) error {
	s.say("told the %s that %s", job.Message.Recipient, job.Message.Subject)
	return nil
}

// placeOrders enqueues three, numbered from first. One ships, one never does, and one is declined.
func placeOrders(ctx context.Context, client *gen.Client, first int64) error {
	receipts, err := client.Checkout.EnqueueMany(ctx, []gen.CheckoutParams{{OrderID: first, Cents: 1999}, {OrderID: first + 1, Cents: 500}, {OrderID: first + 2, Cents: mostCents + 1}})
	if err != nil {
		return err
	}
	return client.Checkout.SignalShipped(ctx, receipts[0].ID, gen.Shipment{Tracking: "1Z"})
}
