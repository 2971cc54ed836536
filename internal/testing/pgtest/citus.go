package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// CitusVariable names the URL of a coordinator, for a superuser whom its nodes accept too.
const CitusVariable = "QGEN_TEST_CITUS_URL"

// Cluster is one database on each server of a Citus cluster.
type Cluster struct {
	URL   string // the coordinator's
	Nodes []Node
	drops []func() error
}

// Node is a server that holds shards.
type Node struct {
	Host string
	Port uint16
	URL  string `db:"-"`
}

// Sharded is like URL, but makes the database on the Citus cluster if there is one.
func Sharded(t testing.TB) string {
	t.Helper()
	if os.Getenv(CitusVariable) == "" {
		return URL(t)
	}
	return Citus(t).URL
}

// Citus makes a Cluster that is dropped when the test ends. With no cluster it skips the test.
func Citus(t testing.TB) *Cluster {
	t.Helper()
	if os.Getenv(CitusVariable) == "" {
		t.Skip(CitusVariable + " is not set")
	}
	c, err := CreateCluster(t.Context())
	if err != nil {
		t.Fatalf("pgtest: %s: %v", CitusVariable, err)
	}
	t.Cleanup(func() {
		if err := c.Drop(); err != nil {
			t.Errorf("pgtest: %v", err)
		}
	})
	return c
}

// CreateCluster makes empty databases, joined as those are that CitusVariable names.
func CreateCluster(ctx context.Context) (_ *Cluster, err error) {
	model, err := pgx.Connect(ctx, os.Getenv(CitusVariable))
	if err != nil {
		return nil, err
	}
	defer model.Close(ctx)
	// Adding a node writes to its roles, which all of its databases share.
	if _, err := model.Exec(ctx, "SELECT pg_advisory_lock(1)"); err != nil {
		return nil, err
	}
	c, config, name := &Cluster{}, model.Config(), "qgen_test_"+strings.ToLower(rand.Text())
	rows, _ := model.Query(ctx, "SELECT nodename, nodeport FROM pg_dist_node WHERE groupid <> 0 AND noderole = 'primary' ORDER BY nodeid")
	if c.Nodes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Node]); err != nil {
		return nil, err
	}
	run := func(database, statement string) {
		if err == nil {
			err = execute(database, statement)
		}
	}
	create := func(host string, port uint16) string {
		quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
		server := fmt.Sprintf("host='%s' port=%d user='%s' password='%s' dbname='%s'", quote(host), port, quote(config.User), quote(config.Password), quote(config.Database))
		c.drops = append(c.drops, func() error { return execute(server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })
		run(server, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'")
		run(server+" dbname="+name, "CREATE EXTENSION citus")
		return server + " dbname=" + name
	}
	c.URL = create(config.Host, config.Port)
	run(c.URL, fmt.Sprintf("SELECT citus_set_coordinator_host('%s', %d)", config.Host, config.Port))
	for i, node := range c.Nodes {
		c.Nodes[i].URL = create(node.Host, node.Port)
		run(c.URL, fmt.Sprintf("SELECT citus_add_node('%s', %d)", node.Host, node.Port))
	}
	if err != nil {
		return nil, errors.Join(err, c.Drop())
	}
	return c, nil
}

// Drop drops the databases.
func (c *Cluster) Drop() (err error) {
	for _, drop := range c.drops {
		err = errors.Join(err, drop())
	}
	return err
}
