package ui

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"
)

// Address is where the commands serve the dashboard by default.
const Address = "127.0.0.1:7436"

// Serve answers requests until ctx ends, which also ends those under way.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: readTimeout, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// URL is the address to open in a browser on this machine.
func URL(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String()) // a TCP address has both
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + "/"
}
