package dev

import (
	"context"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/ops/ui"
)

// serveDashboard serves on loopback until stop is called, and so also while the
// worker drains. It takes any free port if the usual one is in use.
func (s session) serveDashboard(url string) (stop func() error, err error) {
	pool, err := pgxpool.New(context.Background(), url)
	if err != nil {
		return nil, fmt.Errorf("DATABASE_URL: %w", err)
	}
	listener, err := net.Listen("tcp", ui.Address)
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("serve the dashboard: %w", err)
	}
	s.log("the dashboard is at " + ui.URL(listener))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- ui.Serve(ctx, listener, ui.New(pool, ui.Options{})) }()
	return func() error {
		defer pool.Close()
		cancel()
		return <-ended
	}, nil
}
