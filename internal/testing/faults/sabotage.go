//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgxpool"
)

// sabotages take a safeguard out of the workers, to show that the checker
// notices. They edit statements on their way to the server, so the runtime needs
// no switch that could ever be thrown in production.
var sabotages = map[string]struct{ text, instead string }{
	"fencing": {"m.q_token = q_input.q_token", "0 < q_input.q_token"},
	"claim":   {"SET q_claimed = true", "SET q_claimed = 0>1"},
	"sweeps":  {"ORDER BY m.q_due_at, m.q_id\nLIMIT", "AND false\nLIMIT"},
}

func sabotage(config *pgxpool.Config, name string) {
	s, ok := sabotages[name]
	if !ok {
		return
	}
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		// Padding keeps the lengths in the protocol right.
		return editor{conn, []byte(s.text), fmt.Appendf(nil, "%-*s", len(s.text), s.instead)}, err
	}
}

type editor struct {
	net.Conn
	text, instead []byte
}

func (e editor) Write(p []byte) (int, error) {
	return e.Conn.Write(bytes.ReplaceAll(p, e.text, e.instead))
}
