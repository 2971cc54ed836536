// Package dashboard serves the pages of `qgen ui` from your own server.
//
//	mux.Handle("/queues/", dashboard.New(pool, dashboard.Options{
//		Prefix: "/queues",
//		Hosts:  []string{"ops.example.com"},
//		Token:  os.Getenv("DASHBOARD_TOKEN"),
//	}))
package dashboard

import (
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/ops/ui"
)

// Options say who may use the dashboard, and where it is. With neither Token
// nor Hosts, it answers only requests from this machine.
type Options struct {
	// ReadOnly hides and refuses every action. By default, whoever can see a queue can change it.
	ReadOnly bool

	// Token is a secret that visitors sign in with. By default none is asked
	// for, so with Hosts set, put the handler behind your own authentication.
	Token string

	// Hosts are the names or addresses by which browsers reach the dashboard, on
	// any port. Loopback ones are always allowed, and all others are refused.
	Hosts []string

	// Prefix is the path at which browsers see the dashboard; by default, the
	// root. Requests may arrive with it or have had it stripped.
	Prefix string
}

// New returns the dashboard for every queue in the pool's database. It queries
// only to answer requests, and needs no closing.
func New(pool *pgxpool.Pool, options Options) http.Handler {
	return ui.New(pool, ui.Options(options))
}
