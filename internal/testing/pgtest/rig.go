package pgtest

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Patience is how long a test waits for what must happen. It only keeps a failure from hanging.
const Patience = 40 * time.Second

// Rig is a test and its database, for a package's own rig to embed.
type Rig struct {
	*testing.T
	Pool *pgxpool.Pool
}

// NewRig connects to the database at a URL.
func NewRig(t *testing.T, url string) Rig { return Rig{t, Connect(t, url)} }

// Must ends the test if there is an error.
func (r Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Exec runs statements that must succeed.
func (r Rig) Exec(sql string, args ...any) {
	r.Helper()
	_, err := r.Pool.Exec(r.Context(), sql, args...)
	r.Must(err)
}

// Until polls for what nothing announces, such as the state of a row.
func (r Rig) Until(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}
