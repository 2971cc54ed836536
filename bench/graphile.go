package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"sync"
)

var hasNode = sync.OnceValue(func() bool {
	const check = `const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || a == 22 && b >= 18 ? 0 : 1)`
	ok := os.Getenv(orderVariable) != "" || exec.Command("node", "-e", check).Run() == nil // whoever gave the order has looked
	if !ok {
		log.Print("graphile-worker is left out: it needs Node 22.18 or later on the PATH")
	}
	return ok
})

// graphileContenders use its local queue and batched completion: as its own figures were made, and with a larger queue.
func graphileContenders(job func(*lab) []int) []contender {
	if !hasNode() {
		return nil
	}
	return []contender{{"graphile-worker", graphile(500, job)}, {"graphile-worker, queue of 2,000", graphile(drainSlots, job)}}
}

// These give what graphile/run.js takes: a backlog and, for a pipeline, its callers, milliseconds and bound.
func drainGraphile(l *lab) []int { return []int{l.size(450_000)} }

func pipelineGraphile(l *lab) []int {
	return []int{0, pipelineCallers, int(l.span(pipelineFor).Milliseconds()), pipelineBacklog}
}

func graphile(localQueue int, job func(*lab) []int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if _, err := os.Stat("graphile/node_modules"); err != nil {
			install := exec.CommandContext(ctx, "npm", "install", "--no-package-lock", "--ignore-scripts")
			install.Dir = "graphile"
			if out, err := install.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("npm install: %w\n%s", err, out)
			}
		}
		node := exec.CommandContext(ctx, "node", "graphile/run.js", fmt.Sprint(localQueue))
		for _, number := range job(l) {
			node.Args = append(node.Args, fmt.Sprint(number))
		}
		figures, _, err := l.countedProgram(ctx, node)
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM graphile_worker.jobs"))
	}
}
