package cli

import "testing"

func TestKey(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.turns (tenant, n) SELECT 7, generate_series(1, 30);
		INSERT INTO queue.turns (tenant, n, q_due_at) VALUES (8, 0, now() - interval '5 minutes')`)
	d.expect("key turns 007 --weight 5", 0, "tenant=7", "5, in place of the usual 1")
	d.expect("key turns 8 --pause", 0, "tenant=8", "--resume ends that")
	d.as("viewer").expect("status turns", 0, "tenant=7", "30", "weight 5", "tenant=8", "5m", "paused key")
	d.expect("show turns 31", 0, "Held back", "Its key is paused.")
	d.expect("doctor", 1, "1 paused key", "qgen key turns VALUE --resume")
	d.expectJSON("key turns 7 --reset", 0, `{"namespace": "queue", "queue": "turns", "key": {"tenant": "7"}, "weight": null, "concurrency": null, "per_second": null, "paused_at": null}`)
	d.expect("key quota eu --rate 5/m", 0, "5/m, in place of the declared 40/1s")
	d.expect("key shared eu 1 --concurrency 9", 0, "region=eu, account=1", "9, in place of the declared 3")

	d.expect("key turns seven", 1, `"seven" is not one`)
	d.expect("key shared eu", 1, "(region, account)", "one value for each")
	d.expect("key plain 1", 1, "declares no key")
	d.expect("key serial a --weight 2", 1, "does not declare fair")
	d.expect("key turns 7 --weight 0", 1, "from 1 to 10000")
	d.expect("key turns 7 --pause --resume", 1, "not both")
	d.as("viewer").expect("key turns 7 --pause", 1, "--operator")
}

func TestStatusSaysWhatHoldsAKeyBack(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.turns_ordered (tenant, n, q_state, q_stage) VALUES (1, 1, 'dead', 2), (1, 2, 'queued', 0);
		INSERT INTO queue.shared (region, account, n, q_stage, q_token) VALUES ('eu', 1, 1, 2, 7), ('eu', 1, 2, 1, NULL)`)
	d.expect("show turns_ordered 2", 0, "It waits for message 1 of its key.")
	d.expect("doctor", 1, "tenant=1: message 1 is dead, with 1 message behind it")
	d.expect("key shared eu 1 --concurrency 1", 0)
	d.expect("status shared", 0, "region=eu, account=1", "1 at once key_concurrency")
}

func TestLimit(t *testing.T) {
	d := newDesk(t)
	d.expect("limit", 0, "provider", "4 at once", "ping, prompt", "100/s for each model", "idle")
	d.expect("limit tokens --rate 600/m", 0, "600/m for each model, in place of the declared 100/s")
	d.expect("limit tokens large --rate 5/s", 0, "model=large", "5/s")
	d.expectJSON("limit tokens --reset", 0, `{"limits": [{"namespace": "queue", "limit": "tokens", "per_second": 100, "concurrency": null, "overridden": false,
		"queues": ["embed", "prompt"], "running": 0, "waiting": [], "throttled_seconds": 0,
		"keys": [{"key": {"model": "large"}, "weight": null, "concurrency": null, "per_second": 5, "paused_at": null}]}]}`)

	d.sql(`INSERT INTO queue.ping (n) VALUES (1); INSERT INTO qgen.buckets VALUES ('queue', 'provider', 0, jsonb_build_object('holders', jsonb_build_array(jsonb_build_object(
		'id', 1, 'queue', 'ping', 'held', 4, 'held_until', now() + interval '1h', 'since', now(), 'waits_until', now() + interval '1h'))), now() + interval '1h')`)
	d.as("viewer").expect("status ping", 0, "4 running; holds back ping")
	d.as("viewer").expect("show ping 1", 0, "The limit provider has 4 handlers running, and allows 4.")

	d.expect("limit provder", 1, `did you mean "provider"`)
	d.expect("limit provider --rate 1/s", 1, "declares no rate")
	d.expect("limit provider x --concurrency 2", 1, "has no key")
	d.expect("limit provider --concurrency 0", 1, "pause its queues")
	d.expect("limit --rate 1/s", 1, "name the limit")
}
