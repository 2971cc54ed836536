package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/pg/localpg"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// citusVariable is set if the PostgreSQL that the tests find has Citus installed, and they are to use it.
const citusVariable = "QGEN_TEST_CITUS"

// HasCitus reports whether clusters are to be started.
func HasCitus() bool { return os.Getenv(citusVariable) != "" }

// Cluster is private servers that Citus joins.
type Cluster struct {
	Coordinator *localpg.Server
	Nodes       []Node
}

// Node is a server that holds shards.
type Node struct {
	*localpg.Server
	Host string
	Port uint16
}

// Name is how the coordinator knows it.
func (n Node) Name() string { return fmt.Sprint(n.Host, ":", n.Port) }

// Sharded is like URL, but gives a cluster's coordinator if there is Citus.
func Sharded(t testing.TB) string {
	t.Helper()
	if !HasCitus() {
		return URL(t)
	}
	return Citus(t).Coordinator.URL()
}

// Citus starts a cluster of two nodes for a test. With no Citus it skips the test.
func Citus(t testing.TB) *Cluster {
	t.Helper()
	if !HasCitus() {
		t.Skip(citusVariable + " is not set")
	}
	// Citus logs in to the nodes as the roles that tests make, which have no passwords. The servers may run as another user, who has to read the file.
	access := filepath.Join(os.TempDir(), "qgen-hba-"+rand.Text())
	err := os.WriteFile(access, []byte("host all postgres 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"), 0o644)
	t.Cleanup(func() { _ = os.Remove(access) })
	var c *Cluster
	if err == nil {
		c, err = StartCluster(t.Context(), 2, map[string]string{"fsync": "off", "hba_file": access})
	}
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Errorf("pgtest: %v", err)
		}
	})
	return c
}

// StartCluster starts a coordinator and some nodes, all with the given settings.
func StartCluster(ctx context.Context, nodes int, settings map[string]string) (_ *Cluster, err error) {
	config := localpg.Config{Settings: map[string]string{
		"shared_preload_libraries": "citus", "wal_level": "logical", "max_worker_processes": "32", "max_connections": "300", "citus.node_conninfo": "sslmode=disable",
	}}
	maps.Copy(config.Settings, settings)
	c := new(Cluster)
	for range 1 + nodes {
		if err := c.add(ctx, config); err != nil {
			return nil, errors.Join(fmt.Errorf("start a Citus cluster: %w", err), c.Stop())
		}
	}
	return c, nil
}

func (c *Cluster) add(ctx context.Context, config localpg.Config) error {
	config.PasswordOf = c.Coordinator
	server, err := localpg.Start(ctx, config)
	if err != nil {
		return err
	}
	login, _ := pgconn.ParseConfig(server.URL()) // a private server's URL is valid
	join := "citus_add_node"
	if c.Coordinator == nil {
		c.Coordinator, join = server, "citus_set_coordinator_host"
	} else {
		c.Nodes = append(c.Nodes, Node{server, login.Host, login.Port})
	}
	return errors.Join(
		execute(server.URL(), "CREATE EXTENSION citus"),
		execute(server.URL(), fmt.Sprintf("INSERT INTO pg_dist_authinfo VALUES (0, %s, %s)", sqltext.String(login.User), sqltext.String("password="+login.Password))),
		execute(c.Coordinator.URL(), fmt.Sprintf("SELECT %s(%s, %d)", join, sqltext.String(login.Host), login.Port)))
}

// Stop ends its servers.
func (c *Cluster) Stop() (err error) {
	for _, node := range c.Nodes {
		err = errors.Join(err, node.Stop())
	}
	if c.Coordinator != nil {
		err = errors.Join(err, c.Coordinator.Stop())
	}
	return err
}
