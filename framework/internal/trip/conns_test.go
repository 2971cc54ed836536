package trip_test

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestAStalledTransactionLosesItsLocks(t *testing.T) {
	pool := pgtest.Pool(t)
	conns, err := trip.Open(pool.Config(), trip.Limits{Conns: trip.MinConns}, func(*pgconn.Notification) {})
	if err != nil {
		t.Fatal(err)
	}
	defer conns.Close()
	const lock = "SELECT pg_advisory_xact_lock(1)"
	patient, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = conns.Transact(t.Context(), func(ctx context.Context, tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lock); err != nil {
			t.Fatal(err)
		}
		if _, err := pool.Exec(patient, lock); err != nil {
			t.Errorf("another connection never got the lock: %v", err)
		}
		return nil
	})
	if err == nil {
		t.Error("the stalled transaction committed")
	}
}

func TestAReadGivesUpASilentConnection(t *testing.T) {
	t.Parallel()
	var proxy *faultproxy.Proxy
	pool := pgtest.Connect(t, pgtest.URL(t), func(config *pgxpool.Config) {
		var err error
		if proxy, err = faultproxy.Start(&config.ConnConfig.Config, 0); err != nil {
			t.Fatal(err)
		}
	})
	defer proxy.Close()
	if err := trip.Read(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	proxy.Silence(true)
	patient, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := trip.Read(patient, pool); !trip.TimedOut(err) || patient.Err() != nil {
		t.Errorf("the read ended with %v, and its caller's context with %v", err, patient.Err())
	}
}

func TestALateFailureSparesTheConnectionsThatReplacedItsOwn(t *testing.T) {
	conns, err := trip.Open(pgtest.Pool(t).Config(), trip.Limits{Conns: trip.MinConns}, func(*pgconn.Notification) {})
	if err != nil {
		t.Fatal(err)
	}
	defer conns.Close()
	pool := conns.Handlers
	backend := func() uint32 {
		conn, err := pool.Acquire(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Release(conn)
		return conn.Conn().PgConn().PID()
	}
	first, acquired := backend(), time.Now()
	pool.Reset(acquired)
	second := backend()
	pool.Reset(acquired)
	if second == first || backend() != second {
		t.Error("two failures of the old connections should replace them once")
	}
	if pool.Reset(time.Now()); backend() == second {
		t.Error("a failure of a new connection should replace it")
	}
}

func TestSlowLoginsAfterARefusalAreOutwaited(t *testing.T) {
	const quick, refused, slow = 0, 1, 2
	var phase atomic.Int32
	config := pgtest.Pool(t).Config()
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.TLSConfig, config.ConnConfig.Fallbacks = nil, nil
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch phase.Load() {
		case refused:
			return nil, errors.New("refused")
		case slow:
			select {
			case <-time.After(2 * time.Second):
			case <-ctx.Done():
			}
		}
		return dial(ctx, network, address)
	}
	conns, err := trip.Open(config, trip.Limits{Conns: trip.MinConns}, func(*pgconn.Notification) {})
	if err != nil {
		t.Fatal(err)
	}
	defer conns.Close()
	login := func(in int32) error {
		phase.Store(in)
		conn, err := conns.Detach(t.Context())
		if err == nil {
			conns.Discard(conn)
		}
		return err
	}
	if err := login(quick); err != nil {
		t.Fatal(err)
	}
	if login(refused) == nil {
		t.Fatal("a refused login succeeded")
	}
	// If the wait ends first, the patient attempt goes on and a later call gets its connection.
	for range 10 {
		if err = login(slow); err == nil {
			return
		}
	}
	t.Error(err)
}
