package nodes

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// reachWithin bounds the confirmation of a node.
const reachWithin = 5 * time.Second

// identity tells a server from every other, also from its own standby or a restored copy, which have the same catalogs.
const identity = "extract(epoch FROM pg_catalog.pg_postmaster_start_time())::text || ' ' || pg_catalog.current_database()"

var (
	errLeftOut  = errors.New("it has no address")
	errReplaced = errors.New("its server has restarted, or its address now leads to another")
)

// reach connects to a node, and confirms it.
func (d *Directory[C]) reach(p placement) (_ *Node[C], err error) {
	s := &d.settings
	address := s.Address(p.Node)
	if address == "" {
		return nil, errLeftOut
	}
	config := s.Like.Config()
	if err := point(&config.ConnConfig.Config, address); err != nil {
		return nil, fmt.Errorf("the address that Nodes.Address gave, %q, is not host:port", address)
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = int32(s.MaxConns), 0, 0
	n := &Node[C]{name: p.Node, address: address, server: keepToOneServer(config), directory: d}
	if n.Conns, err = s.Open(config); err != nil {
		return nil, err
	}
	if err := n.confirm(p); err != nil {
		n.Conns.Close()
		return nil, err
	}
	return n, nil
}

// confirm asks the coordinator which server holds one of the node's shards. A message that went to any other would be lost.
func (n *Node[C]) confirm(p placement) (err error) {
	s := &n.directory.settings
	ctx, cancel := context.WithTimeout(n.directory.ctx, reachWithin)
	defer cancel()
	var holder string
	// In this order, so that a node that has frozen ties up no connection to the coordinator.
	if err = n.Conns.Ping(ctx); err == nil {
		err = s.Coordinator(ctx, func(ctx context.Context, db statement.DB) error {
			// Citus sends the whole statement to the node, as it reads one shard.
			sql := fmt.Sprintf("SELECT %s, (SELECT 1 FROM %s AS m WHERE m.q_shard = %d LIMIT 0)", identity, sqltext.Name(s.Namespace, p.Queue), p.value())
			return db.QueryRow(ctx, sql).Scan(&holder, nil)
		})
	}
	if err == nil && holder != *n.server.Load() {
		err = fmt.Errorf("the server at %s is not the one that the coordinator uses; unless the node has just been replaced, see what Nodes.Address gives for it", n.address)
	}
	return err
}

// keepToOneServer has a pool refuse any server but that of its first connection, whose identity it returns.
func keepToOneServer(config *pgxpool.Config) *atomic.Pointer[string] {
	first, before := new(atomic.Pointer[string]), config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		results, err := conn.PgConn().Exec(ctx, "SELECT "+identity).ReadAll()
		if err != nil {
			return err
		}
		if found := string(results[0].Rows[0][0]); !first.CompareAndSwap(nil, &found) && *first.Load() != found {
			return errReplaced
		}
		if before == nil {
			return nil
		}
		return before(ctx, conn)
	}
	return first
}

// point has settings lead to another address. Of their fallbacks it keeps those that try the first host with or without TLS.
func point(config *pgconn.Config, address string) error {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err = errors.Join(err, portErr); err != nil {
		return err
	}
	named := func(settings *tls.Config) *tls.Config {
		if settings = settings.Clone(); settings != nil && (settings.ServerName != "" || !settings.InsecureSkipVerify) {
			settings.ServerName = host
		}
		return settings
	}
	var fallbacks []*pgconn.FallbackConfig
	for _, f := range config.Fallbacks {
		if f.Host == config.Host && f.Port == config.Port {
			fallbacks = append(fallbacks, &pgconn.FallbackConfig{Host: host, Port: uint16(port), TLSConfig: named(f.TLSConfig)})
		}
	}
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = host, uint16(port), named(config.TLSConfig), fallbacks
	return nil
}
