package execute

import (
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// relayFor is how long a connection is passed on before it goes back to its pool, which may want to close it.
const relayFor = 250 * time.Millisecond

// Relay passes connections from calls that commit to calls that wait for one, of any of a worker's queues.
// The one's COMMIT and the other's BEGIN then share a round trip. A nil Relay passes nothing.
type Relay chan *heir

// NewRelay returns the relay for a pool like the application's.
func NewRelay(like *pgxpool.Pool) Relay {
	if txn.Hooked(like.Config()) {
		return nil
	}
	return make(Relay)
}

// baton is a connection that is out of its pool.
type baton struct {
	conn     *pgxpool.Conn
	tx       pgx.Tx // nil until a transaction has begun; it then serves each in turn
	acquired time.Time
}

// heir is a call that waits for a connection.
type heir struct {
	begin []trip.Step
	// got is sent a connection on which begin has run, or else closed.
	got chan baton
}

// take returns a call that is to have a connection next, or nil. The caller owes it an answer.
func (r Relay) take(b baton) *heir {
	// A connection that lacks qgen's settings has the handler's put back after the commit, which would be in the heir's transaction.
	if time.Since(b.acquired) > relayFor || !txn.Suits(b.conn.Conn()) {
		return nil
	}
	select {
	case h := <-r:
		return h
	default:
		return nil
	}
}
