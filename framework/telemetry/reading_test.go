package telemetry

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock is simulated
		reads, hangs := int64(0), false
		c := newCache(func(ctx context.Context) (reading, error) {
			if reads++; hangs {
				<-ctx.Done()
				return reading{}, ctx.Err()
			}
			return reading{snapshot: &snapshot{transactions: reads}}, nil
		})
		defer c.close()
		expect := func(when string, want int64, wantErr error) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			r, err := c.get(ctx)
			var got int64
			if r.snapshot != nil {
				got = r.snapshot.transactions
			}
			if got != want || !errors.Is(err, wantErr) {
				t.Errorf("%s: reading %d and error %v, want %d and %v", when, got, err, want, wantErr)
			}
		}
		expect("at first", 1, nil)
		expect("at once", 1, nil)
		time.Sleep(freshFor)
		expect("later", 2, nil)
		time.Sleep(freshFor)
		hangs = true
		expect("during a slow read", 2, nil)
		expect("during the same read", 2, nil)
		time.Sleep(readTimeout)
		expect("after it failed", 0, context.DeadlineExceeded)
		expect("once that is reported", 0, nil)
		if reads != 3 {
			t.Errorf("%d reads, want 3", reads)
		}
	})
}

func TestAnotherRolesSnapshotAges(t *testing.T) {
	url, role := pgtest.URL(t), "qgen_test_"+strings.ToLower(rand.Text())
	owner := pgtest.Connect(t, url)
	exec := func(sql string) {
		if _, err := owner.Exec(context.WithoutCancel(t.Context()), sql); err != nil {
			t.Fatal(err)
		}
	}
	tx, err := owner.Begin(t.Context())
	if err == nil {
		defer tx.Rollback(t.Context()) //nolint:errcheck // it only holds a snapshot
		_, err = tx.Exec(t.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	}
	if err != nil {
		t.Fatal(err)
	}
	exec("CREATE ROLE " + role + "; GRANT " + role + " TO CURRENT_USER")
	t.Cleanup(func() { exec("DROP ROLE " + role) })
	d := database{pool: pgtest.Connect(t, url, func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["role"] = role })}

	if _, err := d.oldestSnapshot(t.Context()); err != nil {
		t.Fatal(err)
	}
	d.oldestSince = d.oldestSince.Add(-time.Hour)
	if s, err := d.oldestSnapshot(t.Context()); err != nil || s.transactions < 1 || s.seconds < 3600 {
		t.Errorf("an hour after it was first seen: %+v, error %v", s, err)
	}
}
