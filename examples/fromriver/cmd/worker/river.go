package main

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/qgen-go/qgen/examples/fromriver/jobs"
)

// oldEmail is what an earlier release of the program inserted, with a field that has gone since.
type oldEmail struct {
	jobs.EmailArgs
	Footer string `json:"footer"`
}

// fillRiver stands for the program's producers, which still use River.
func fillRiver(ctx context.Context, pool *pgxpool.Pool) error {
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, nil)
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return err
	}
	client, err := river.NewClient(driver, &river.Config{})
	if err != nil {
		return err
	}
	_, err = client.InsertMany(ctx, []river.InsertManyParams{
		{Args: jobs.EmailArgs{To: "ada@example.com", Subject: "Welcome"}},
		{Args: jobs.EmailArgs{To: "nobody"}},
		{Args: oldEmail{jobs.EmailArgs{To: "bo@example.com"}, "Sent from our shop"}},
		{Args: jobs.ChargeArgs{OrderID: 7, Amount: jobs.Money{Cents: 1250, Currency: "EUR"}}},
	})
	return err
}
