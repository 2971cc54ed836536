package cli

import "testing"

func TestConcurrency(t *testing.T) {
	d := newDesk(t)
	d.expect("concurrency plain", 0, "100 handlers at once in each worker, as declared")
	d.expect("concurrency bulk 1", 0, "1 handler at once", "`qgen concurrency bulk --reset` goes back to the declared 2")
	d.expectJSON("concurrency capped 8 --global", 0, `{"namespace": "queue", "queue": "capped",
		"concurrency": {"handlers": 100, "declared": 100, "overridden": false}, "global_concurrency": {"handlers": 8, "declared": 5, "overridden": true}}`)
	d.as("viewer").expect("concurrency capped", 0, "8 handlers at once over all workers", "capped --global --reset")
	d.expect("concurrency capped --global --reset", 0, "5 handlers at once over all workers, as declared")
	d.expectJSON("concurrency bulk --reset", 0, `{"namespace": "queue", "queue": "bulk",
		"concurrency": {"handlers": 2, "declared": 2, "overridden": false}, "global_concurrency": null}`)

	d.expect("concurrency plain 0", 1, "pause the queue")
	d.expect("concurrency plain 2.5", 1, "whole number")
	d.expect("concurrency plain 100001", 1, "from 1 to 100000")
	d.expect("concurrency plain 3 --reset", 1, "not both")
	d.expect("concurrency plain --global", 0, "has no limit over all workers")
	d.expect("concurrency plain 3 --global", 1, "declares no global_concurrency")

	d.sql("ALTER TABLE qgen.queues DROP concurrency, DROP global_concurrency")
	d.expect("concurrency capped", 0, "as declared")
	d.expect("concurrency capped 3", 1, "`qgen generate` and `qgen migrate`")
}
