package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/ui"
)

func uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the dashboard",
		Long: `Serve the dashboard for every queue in the database, until interrupted.

It listens on loopback. To listen elsewhere, give it a token for visitors to
sign in with, and with --host each name by which they reach it. It speaks plain
HTTP, so put it behind TLS on a network that you do not trust.`,
		Example: `  qgen ui
  qgen ui --read-only --listen 127.0.0.1:8080
  QGEN_UI_TOKEN=... qgen ui --listen :7436 --host ops.example.com`,
		Args: cobra.NoArgs,
	}
	var options ui.Options
	connect := databaseFlag(cmd)
	address := cmd.Flags().String("listen", ui.Address, "the `ADDRESS` to listen on")
	cmd.Flags().StringVar(&options.Token, "token", "", "the `SECRET` that visitors sign in with (default $QGEN_UI_TOKEN)")
	cmd.Flags().StringSliceVar(&options.Hosts, "host", nil, "a `NAME` by which browsers reach the dashboard; repeatable")
	cmd.Flags().BoolVar(&options.ReadOnly, "read-only", false, "hide and refuse every action")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Token = cmp.Or(options.Token, os.Getenv("QGEN_UI_TOKEN"))
		host, _, err := net.SplitHostPort(*address)
		if err != nil {
			return fmt.Errorf("--listen takes a host and a port, such as %s: %w", ui.Address, err)
		}
		if options.Token == "" && !ui.Loopback(host) {
			return fmt.Errorf("other machines could reach %s; set QGEN_UI_TOKEN or --token, or listen on 127.0.0.1", *address)
		}
		if options.Token == "" && len(options.Hosts) > 0 {
			return errors.New("--host lets other machines in through a proxy; set QGEN_UI_TOKEN or --token as well")
		}
		if host != "" {
			options.Hosts = append(options.Hosts, host)
		}
		pool, err := connect()
		if err != nil {
			return err
		}
		defer pool.Close()
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "qgen: the dashboard is at", ui.URL(listener))
		return ui.Serve(cmd.Context(), listener, ui.New(pool, options))
	}
	return cmd
}
