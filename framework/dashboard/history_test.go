package dashboard_test

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/store/shard"
)

func TestADayOfHistory(t *testing.T) {
	v := visit(t, dashboard.Options{ReadOnly: true}) // which stores no count of its own
	// It runs on for a minute, as the test takes time. Nobody counted in the tenth hour before now.
	v.exec(`CREATE VIEW steps AS SELECT n, date_bin('5 seconds', now(), 'epoch') - n * interval '5 seconds' AS at FROM generate_series(-12, 17280) AS n;
		INSERT INTO qgen.figures SELECT 'queue', at, 'plain', 500, 10, 0.5, CASE WHEN n < 100 THEN 500 ELSE 50 END` + strings.Repeat(", 0", 12) + ` FROM steps;
		INSERT INTO qgen.backlog SELECT 'queue', at, at + interval '5 seconds', pair, jsonb_build_object('plain', pair)
		FROM steps, jsonb_build_array(CASE n WHEN 20 THEN 6000 WHEN 5000 THEN 9000 ELSE 10 END, 3) AS pair WHERE n / 720 <> 9`)
	for _, path := range []string{"/", "/q/queue/plain"} {
		for span, peak := range map[string]string{"5m": "6k", "1h": "6k", "24h": "9k"} {
			p := v.await(path+"?span="+span, "Throughput 100/s done in the last 15 s", "at most "+peak+" ready", "ready: 6k, delayed or blocked: 3", "Wait 20 ms")
			if gaps := strings.Contains(p.text, "no figure"); gaps != (span == "24h") {
				t.Errorf("%s in %s: that it has gaps is %t", path, span, gaps)
			}
		}
	}
	v.await("/q/queue/brisk?span=24h", "Nothing waited when it was counted")
}

func TestAnOpenPageStoresTheBacklogOfAQueueWithShards(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.wide (n, q_shard, q_attempt, q_due_at, q_errors)
		SELECT n, shard, 1, now() + interval '1 hour', jsonb_build_array(jsonb_build_object('attempt', 1, 'at', now(), 'error', 'no row ' || n * 1000))
		FROM (SELECT row_number() OVER () AS n, shard FROM unnest($1::int[]) AS shard, generate_series(1, 5)) AS m`, shard.Values(8))
	v.await("/", "wide failing .* 40 messages will be tried again")
	v.await("/q/queue/wide", "Backlog 40 now", "ready: 0, delayed or blocked: 40", "40 delayed no row").
		follow("Retry these…").shows(200, "Retry 40 messages?").confirm().shows(200, "Retried 40 messages.")
	v.expect("40", "SELECT count(*) FROM queue.wide WHERE q_due_at <= now()")
}
