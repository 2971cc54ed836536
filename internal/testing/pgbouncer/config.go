package pgbouncer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Config describes a pooler for one database.
type Config struct {
	// Server is where it connects, and as whom. Its RuntimeParams are set on each
	// server connection, since PgBouncer refuses most of them from a client.
	Server *pgconn.Config
	// Connections is the most server connections that it opens.
	Connections int
	// InTurn hands out the idle server connection that has waited longest, so that a
	// client keeps changing sessions. By default it is the one that was used last.
	InTurn bool
}

const settings = `[databases]
%s = %s

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = %s
pool_mode = transaction
default_pool_size = %d
server_round_robin = %d
max_client_conn = 500
server_tls_sslmode = prefer
ignore_startup_parameters = extra_float_digits
log_connections = 0
log_disconnections = 0
`

// write puts the pooler's files in dir, and returns the path of the main one.
func (c Config) write(dir string, port int, password string) (string, error) {
	s := c.Server
	target := fmt.Sprintf("host=%s port=%d user=%s", quote(s.Host), s.Port, quote(s.User))
	if s.Password != "" {
		target += " password=" + quote(s.Password)
	}
	var sets []string
	for name, value := range s.RuntimeParams {
		sets = append(sets, fmt.Sprintf("set_config(%s, %s, false)", quote(name), quote(value)))
	}
	if len(sets) > 0 {
		target += " connect_query=" + quote("SELECT "+strings.Join(sets, ", "))
	}
	inTurn := 0
	if c.InTurn {
		inTurn = 1
	}
	ini, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users")
	return ini, errors.Join(
		os.WriteFile(ini, fmt.Appendf(nil, settings, s.Database, target, host, port, users, c.Connections, inTurn), 0o600),
		os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", s.User, password), 0o600))
}

// quote suits both SQL and PgBouncer's connection strings.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
