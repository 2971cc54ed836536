package trip

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestTimeLostOnASilentHostDoesNotLengthenTheLoginLimit(t *testing.T) {
	config := pgtest.Pool(t).Config()
	conn := config.ConnConfig
	conn.TLSConfig, conn.Fallbacks = nil, []*pgconn.FallbackConfig{{Host: conn.Host, Port: conn.Port}}
	var gaveUp time.Time
	dial := conn.DialFunc
	conn.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !gaveUp.IsZero() {
			return dial(ctx, network, address)
		}
		silence, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		<-silence.Done()
		gaveUp = time.Now()
		return nil, silence.Err()
	}
	var s server
	s.limitLogins(config, true)
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if err := pool.Ping(t.Context()); err != nil {
		t.Fatal(err)
	}
	if login, second := time.Duration(s.login.Load()), time.Since(gaveUp); login == 0 || login > second {
		t.Errorf("the login counts as %s, and the host that answered took at most %s", login, second)
	}
}
