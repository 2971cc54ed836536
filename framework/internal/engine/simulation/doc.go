// Package simulation runs whole engines against a model of a queue's table, through crashes,
// freezes, lost replies, late commits and refused statements, and checks the promises of
// docs/guarantees.md. A seed decides everything, so a failure replays:
//
//	go test ./framework/internal/engine/simulation -run 'TestPromises/ordered' -seed 17 -v
//
// It has only tests. They say nothing of the SQL, which the tests on PostgreSQL do.
package simulation
