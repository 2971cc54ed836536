package nodes

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/store/shard"
)

func TestSettingsLeadToTheNodeAloneAndCheckItsOwnCertificate(t *testing.T) {
	for settings, want := range map[string]string{
		"host=a,b sslmode=verify-full": "node:7 as node",
		"host=a,b sslmode=prefer":      "node:7 as node, node:7",
		"host=a sslmode=disable":       "node:7",
	} {
		config, err := pgconn.ParseConfig(settings + " sslrootcert='' sslsni=1")
		if err == nil {
			err = point(config, "node:7")
		}
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
			if got += fmt.Sprint(", ", f.Host, ":", f.Port); f.TLSConfig != nil {
				got += " as " + f.TLSConfig.ServerName
			}
		}
		if got[2:] != want {
			t.Errorf("%s leads to %s, want %s", settings, got[2:], want)
		}
	}
	for _, address := range []string{"node", "node:", "node:70000", "::1:7"} {
		if point(new(pgconn.Config), address) == nil {
			t.Errorf("%q was taken for an address", address)
		}
	}
}

func TestAPlacementHoldsOneOfAQueuesValues(t *testing.T) {
	second := placement{Least: -1 << 30, Most: -1} // of four, as Citus divides the hashes
	for i, value := range shard.Values(4) {
		if second.holds(value) != (i == 1) {
			t.Errorf("it is wrong about shard %d", i)
		}
	}
	if !second.holds(second.value()) {
		t.Error(second.value())
	}
}
